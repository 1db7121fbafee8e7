"""Every benchmark's files in their own layouts, on a loopback server, with made-up rows."""

import csv
import hashlib
import io
import json
import tarfile
import zipfile
from collections import defaultdict

import pandas as pd

from pivotlab.classification.data.benchmarks.readers import FILES
from pivotlab.classification.data.benchmarks.registry import BENCHMARKS
from pivotlab.core.languages import LANGUAGES

ROWS = 4
NLI = ["entailment", "neutral", "contradiction", "neutral"]


def parquet(rows):
    return pd.DataFrame(rows).to_parquet()


def json_lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


def separated(rows, separator="\t"):
    return pd.DataFrame(rows).to_csv(sep=separator, index=False).encode()


def texts(n, *columns):
    return {name: f"{name[-1]}{n}." for name in columns}


def exam(n, language=""):
    choices = [{"label": key, "text": f"{key}{n}"} for key in "ABCD"[: 3 + n % 2]]
    question = {"question": {"stem": f"{language[:2]}{n}?", "choices": choices}}
    return question | {
        "id": f"{language}{n}",
        "answerKey": "AB"[n % 2],
        "info": {"language": language},
    }


def content(name):
    kind, ns = name.split("/")[0], range(ROWS)
    if name.startswith("xnli/official/train"):
        labels = [x.replace("contradiction", "contradictory") for x in NLI]
        return separated(texts(n, "premise", "hypo") | {"label": labels[n]} for n in ns)
    if name == "siqa/labels":
        return b"1\n2\n3\n1\n"
    if kind == "copa":
        item = '<item asks-for="cause" most-plausible-alternative="{}">'
        item += "<p>{}</p><a1>a</a1><a2>b</a2></item>"
        return f"<all>{''.join(item.format(n % 2 + 1, f'{name[5]}{n}') for n in ns)}</all>".encode()
    story = [*(f"InputSentence{x}" for x in "1234"), *(f"RandomFifthSentenceQuiz{x}" for x in "12")]
    encode, row = {
        "xnli": (
            separated,
            lambda n: (
                texts(n, "sentence1", "sentence2")
                | {"pairID": n, "promptID": n, "gold_label": NLI[n]}
            ),
        ),
        "multinli": (parquet, lambda n: texts(n, "premise", "hypothesis") | {"label": n % 3}),
        "paws": (parquet, lambda n: texts(n, "sentence1", "sentence2") | {"label": n % 2}),
        "marc": (parquet, lambda n: {"text": f"T{n}\n\nB{n}.", "label": n}),
        "siqa": (
            json_lines,
            lambda n: texts(n, "context", "question", "answerA", "answerB", "answerC"),
        ),
        "swag": (
            lambda x: separated(x, ","),
            lambda n: texts(n, "startphrase", *(f"ending{x}" for x in "0123")) | {"label": n},
        ),
        "arc": (
            parquet,
            lambda n: {
                "id": f"{name}{n}",
                "question": "Q?",
                "choices": {"text": ["a", "b"], "label": ["1", "2"]},
                "answerKey": "2",
            },
        ),
        "piqa": (parquet, lambda n: texts(n, "goal", "sol1", "sol2") | {"label": n % 2}),
        "openbookqa": (json_lines, exam),
        "exams": (json_lines, None),
        "xcopa": (
            json_lines,
            lambda n: texts(n, "premise", "choice1", "choice2") | {"label": n % 2},
        ),
        "xstorycloze": (
            separated,
            lambda n: texts(n, *story) | {"InputStoryid": n, "AnswerRightEnding": n % 2 + 1},
        ),
    }[kind.replace("pawsx", "paws")]
    codes = BENCHMARKS[kind].languages if kind in BENCHMARKS else ()
    if kind == "exams":
        return encode(exam(n, LANGUAGES[code].name) for code in codes for n in ns)
    if kind == "xnli":
        return encode(row(n) | {"language": code} for code in codes for n in ns)
    return encode([row(n) for n in ns])


def packed(url, members):
    file = io.BytesIO()
    if url.endswith(".zip"):
        with zipfile.ZipFile(file, "w") as archive:
            for name, body in members.items():
                archive.writestr(name, body)
        return file.getvalue()
    if "" in members:
        return members[""]
    with tarfile.open(fileobj=file, mode="w:gz") as archive:
        for name, body in members.items():
            info = tarfile.TarInfo(name)
            info.size = len(body)
            archive.addfile(info, io.BytesIO(body))
    return file.getvalue()


def serve(server, files):
    """`files` has each name's content and rows. Return their entries for readers.tsv."""
    members = defaultdict(dict)
    for name, (body, _) in files.items():
        members[FILES[name]["url"]][FILES[name]["member"]] = body
    server.files |= {url.partition("//")[2]: packed(url, x) for url, x in members.items()}
    entries = {}
    for name, (_, rows) in files.items():
        place = FILES[name]["url"].partition("//")[2]
        checksum = FILES[name]["sha256"] and hashlib.sha256(server.files[place]).hexdigest()
        entries[name] = FILES[name] | {"rows": rows, "url": server.url(place), "sha256": checksum}
    return entries


def serve_all(server, path):
    """Write a readers.tsv that knows no other address."""
    rows = {name: ROWS * (16 if name.startswith("exams") else 1) for name in FILES}
    names = [name for name in FILES if not name.startswith(("sib200", "stored"))]
    entries = serve(server, {name: (content(name), rows[name]) for name in names})
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(FILES["swag"]), delimiter="\t")
        writer.writeheader()
        writer.writerows(entries.values())
