"""Real parallel text and system outputs, on which the scripts count false alarms.

`samples` is a folder with `wmt22/`, `ted-mqm/` and `massive/massive-1.1-rebuilt.tar.gz`. FLORES-200
and Tatoeba are downloaded, or read from PIVOTLAB_MIRROR.
"""

import csv
import json
import re
import tarfile
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from pivotlab.core.files import read_lines
from pivotlab.core.languages import EC40, ENGLISH, language_code
from pivotlab.runtime.downloads import fetch, read_pins
from pivotlab.translation.corpus import testsets
from pivotlab.translation.corpus.sources.public import tatoeba


class Text(NamedTuple):
    data: str
    language: str
    lines: list[str]
    sources: list[str]  # what the lines translate, which for a corpus is its English side
    references: list[str]  # for a system's output


def corpora(samples: Path) -> Iterator[Text]:
    pins = read_pins(testsets.__file__)
    flores = {x: read_lines(fetch(pins[f"flores/{x}/devtest"])) for x in (ENGLISH, *EC40)}
    for code in EC40:
        yield Text("FLORES-200", code, flores[code], flores[ENGLISH], [])
        for source in tatoeba(code):
            pairs = list(islice(source.pairs, 2000))
            yield Text("Tatoeba", code, [x for _, x in pairs], [x for x, _ in pairs], [])
    locales = {}
    with tarfile.open(samples / "massive" / "massive-1.1-rebuilt.tar.gz") as archive:
        for member in archive:
            if member.name.endswith(".jsonl") and (file := archive.extractfile(member)):
                rows = (row for row in map(json.loads, file) if row["partition"] == "test")
                locale = Path(member.name).stem
                locales[language_code(locale) or locale] = {x["id"]: x["utt"] for x in rows}
    english = locales.pop(ENGLISH)
    for code, texts in locales.items():
        yield Text("MASSIVE", code, [texts[key] for key in english], list(english.values()), [])


def outputs(samples: Path) -> Iterator[Text]:
    folder = samples / "wmt22" / "txt"
    for path in sorted((folder / "system-outputs").iterdir()):
        pattern = f"*.{path.name.split('.')[1]}.*"
        source, reference = (min((folder / x).glob(pattern)) for x in ("sources", "references"))
        yield Text("WMT22", path.suffix[1:], *map(read_lines, (path, source, reference)))
    systems, english = defaultdict[str, dict[int, str]](dict), {}
    with (samples / "ted-mqm" / "mqm_ted_ende.tsv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE):
            systems[row["system"]][int(row["seg_id"])] = re.sub("</?v>", "", row["target"])
            english[int(row["seg_id"])] = re.sub("</?v>", "", row["source"])
    references = systems.pop("ref")
    for lines in systems.values():
        columns = ([texts[key] for key in references] for texts in (lines, english, references))
        yield Text("TED", "de", *columns)
