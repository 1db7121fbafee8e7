"""The server engine, against a loopback mock of OpenAI's protocol that translates into capitals."""

import json
import subprocess
import sys
import threading
import time
from collections import Counter, defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from pivotlab.core.files import read_lines, write_lines
from pivotlab.engines.decoding import Decoding, Runtime
from pivotlab.engines.external.replies import checked
from pivotlab.engines.jobs import TranslationJob
from pivotlab.engines.registry import open_engine
from pivotlab.runtime import cache
from tests.commands import pivotlab, refusal

LINES = [f"line {word} is here" for word in "abcdefghijklmnopqrst"]
TRANSLATE = "translate in.txt --from en --to de --model llm.yaml --out out.txt"
KEY = "dummy-key-0123"


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body, mock = json.loads(self.rfile.read(int(self.headers["Content-Length"]))), self.server
        text = (body.get("prompt") or body["messages"][-1]["content"]).split("\n")[-1]
        mock.requests.append({"text": text, "at": time.monotonic(), "headers": self.headers} | body)
        fault = mock.faults[text].pop(0) if mock.faults[text] else {}
        if callable(fault):
            return fault()
        if isinstance(fault, int):
            said = f"No, {self.headers['Authorization']}"
            return self.reply(fault, json.dumps({"error": {"message": said}}).encode())
        if isinstance(fault, bytes):
            return self.reply(200, fault)
        mock.served[text] += not fault
        choice = {"text": text.upper(), "finish_reason": "stop"} | fault
        choice["message"] = {"content": choice["text"], "refusal": choice.get("refusal")}
        return self.reply(200, json.dumps({"choices": [choice]}).encode())

    def reply(self, status, content):
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(content)))
        self.send_header("Retry-After", "1" if status == 429 else "0.01")
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *args):
        pass


@pytest.fixture
def mock():
    """`faults[text]` lists what its next requests get: a status, a body, fields or an action."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.faults, server.served = [], defaultdict(list), Counter()
        server.file = lambda **keys: Path("llm.yaml").write_text(
            json.dumps({"server": f"http://127.0.0.1:{server.server_port}/v1", "model": "m"} | keys)
        )
        server.file()
        write_lines(Path("in.txt"), LINES)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def test_every_passing_fault_is_retried_and_nothing_is_requested_after_it_succeeded(mock):
    faults = [429, 500, lambda: time.sleep(4), b"<html>", b'{"choices": []}', {"text": ""}]
    faults += [{"finish_reason": "length", "text": "LI"}, {"refusal": "No."}]
    faults += [{"text": "Sure! Here it is: X"}, {"text": "I'm sorry, I can't assist with that."}]
    mock.faults.update({line: [fault] for line, fault in zip(LINES, faults, strict=False)})
    mock.file(timeout=3)
    assert "the reply" not in pivotlab(TRANSLATE).stderr
    assert read_lines(Path("out.txt")) == [line.upper() for line in LINES]
    first, second = (x["at"] for x in mock.requests if x["text"] == LINES[0])
    assert second - first >= 1  # as Retry-After says
    mock.file(concurrency=1)
    write_lines(Path("in.txt"), LINES[::-1])
    pivotlab(TRANSLATE)
    assert mock.served == Counter(LINES)


def test_a_reply_that_stays_bad_is_counted_and_asked_for_again_in_the_next_run(mock):
    mock.faults[LINES[2]] = [{"text": "Here is the translation:\nX"}] * 3
    mock.faults[LINES[4]] = [400] * 3
    said = pivotlab(TRANSLATE).stderr
    assert "the reply held more than the translation" in said
    assert "2 of 20 sentences got no translation, and stand as they were (line 3, line 5)" in said
    assert read_lines(Path("out.txt"))[1:4] == [LINES[1].upper(), LINES[2], LINES[3].upper()]
    pivotlab(TRANSLATE)
    assert mock.served == Counter(LINES)


def test_a_server_that_translates_nothing_is_given_up(mock):
    mock.faults.update({line: [{"text": ""}] * 3 for line in LINES})
    assert "none of its first 10 texts. The reply was empty" in refusal(TRANSLATE)
    assert not Path("out.txt").exists()


def test_an_outage_stops_the_run_and_keeps_what_is_finished(mock):
    mock.faults[LINES[9]] = [503] * 3
    mock.file(retries=2)
    assert "Finished translations are kept" in refusal(TRANSLATE)
    pivotlab(TRANSLATE)
    assert mock.served == Counter(LINES)


def test_a_kill_half_way_loses_nothing(mock):
    mock.file(concurrency=1)
    program = [sys.executable, "-c", "from pivotlab.cli.main import app; app()"]
    mock.faults[LINES[10]] = [lambda: process.kill()]
    process = subprocess.Popen([*program, *TRANSLATE.split()], stderr=subprocess.DEVNULL)
    assert (process.wait(120), mock.served) == (-9, Counter(LINES[:10]))
    pivotlab(TRANSLATE)
    assert mock.served == Counter(LINES)
    assert read_lines(Path("out.txt")) == [line.upper() for line in LINES]
    assert sorted(path.name for path in Path().iterdir()) == ["in.txt", "llm.yaml", "out.txt"]


def test_a_truncated_store_is_made_again(mock):
    pivotlab(TRANSLATE)
    (store,) = cache.root().glob("sentences/*/*.sqlite")
    store.write_bytes(store.read_bytes()[:5000])
    pivotlab(TRANSLATE)
    assert mock.served == Counter(LINES * 2)


def test_only_the_named_key_is_sent_and_it_is_never_stored_or_shown(mock, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "dummy-of-another-service")
    monkeypatch.setenv("OPENAI_ORG_ID", "dummy-of-another-service")
    pivotlab(TRANSLATE)
    assert "another" not in str(mock.requests[0]["headers"])
    mock.file(key_variable="MY_KEY", version=2)
    assert "needs a key in the environment variable MY_KEY" in refusal(TRANSLATE)
    monkeypatch.setenv("MY_KEY", KEY)
    mock.faults[LINES[9]] = [401]
    said = refusal(TRANSLATE) + pivotlab(TRANSLATE.replace("out.txt", "out/")).output
    assert "No, Bearer [the key]" in said
    assert mock.requests[-1]["headers"]["Authorization"] == f"Bearer {KEY}"
    files = [x for folder in (Path(), cache.root()) for x in folder.rglob("*") if x.is_file()]
    assert KEY not in said + "".join(path.read_text("latin-1") for path in files)
    mock.file(key_variable=KEY)
    assert KEY not in refusal(TRANSLATE)


def test_the_prompt_and_options_are_filled_in_and_are_part_of_the_cache_key(mock):
    def sent(decoding, **keys):
        mock.file(**keys)
        mock.requests.clear()
        job = TranslationJob(["say {target}"], "en", "pt_br")
        open_engine("llm.yaml", Runtime()).translate([job], decoding)
        return mock.requests[0] if mock.requests else None

    plain = sent(Decoding())
    assert "from English into Portuguese (Brazil)" in plain["messages"][0]["content"]
    assert (plain["text"], plain["temperature"]) == ("say {target}", 0)
    assert not sent(Decoding(beam=5))
    assert [sent(Decoding(top_p=0.8, seed=x))["seed"] for x in (1, 2)] == [1, 2]
    options = {"extra": {"to": "{target}"}, "temperature": None}
    keys = {"api": "completions", "prompt": "<{target}>\n{text}", "codes": {"pt": "por"}}
    raw = sent(Decoding(), options=options, **keys)
    assert (raw["prompt"], raw["extra"]) == ("<por>\nsay {target}", {"to": "por"})
    assert "temperature" not in raw


@pytest.mark.parametrize(
    ("text", "target", "reply", "expected"),
    [
        ("Good day", "de", '<think>Hm.\nYes.</think>\n"Guten Tag"', "Guten Tag"),
        ("Ich kann leider nicht kommen", "en", "I'm sorry, I can't come", None),
        ("Klar: hier ist es", "en", "Sure: here it is", None),
        ("我需要翻译", "en", "I need a translation of this, please", None),
        ("Good day", "de", "Hier ist die Übersetzung: Guten Tag", "held more"),
        ("Good day", "de", "German: Guten Tag", "held more"),
        ("Good day", "de", "Guten Tag (a formal translation)", "held more"),
        ("It is a very good day", "de", "It is a very good day means Es ist schön", "held more"),
        ("Good day", "de", "Guten Tag " * 9, "held more"),
        ("Good day", "de", "I cannot translate this text.", "was a refusal"),
        ("It is late", "sr_latn", "Касно је", "was in another script"),
        ("It is late", "ja", "おそい", None),
    ],
)
def test_a_reply_is_told_from_chat(text, target, reply, expected):
    found = checked(reply, text, target)
    assert getattr(found, "reason", found).startswith(expected or reply)
