"""The server engine, against a loopback mock of OpenAI's protocol that translates into capitals."""

import random
import re
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

import pytest
from typer.testing import CliRunner

from pivotlab.api import PivotlabError
from pivotlab.cli.main import app
from pivotlab.core.files import read_lines, write_lines
from pivotlab.engines.decoding import Decoding, Runtime
from pivotlab.engines.jobs import TranslationJob
from pivotlab.engines.registry import open_engine
from pivotlab.runtime import cache
from tests.chat_server import DROP, HALF, chat_server
from tests.commands import pivotlab, refusal, table

LINES = [f"line {word} is here" for word in "abcdefghijklmnopqrst"]
SIXTY = [f"{line} {word}" for word in ("now", "too", "again") for line in LINES]
TRANSLATE = "translate in.txt --from en --to de --model llm.yaml --out out.txt"
EVALUATE = "evaluate --model llm.yaml --references refs --out out"
PROGRAM = [sys.executable, "-c", "from pivotlab.cli.main import app; app()"]
KEY = "dummy-key-0123"


@pytest.fixture
def mock(monkeypatch):
    monkeypatch.setattr("pivotlab.engines.external.client.FIRST_PAUSE", 0.001)
    write_lines(Path("in.txt"), LINES)
    with chat_server() as server:
        yield server


def capitals(lines):
    return [line.upper() for line in lines]


def write_references(mock, lines):
    write_lines(Path("refs/en.txt"), lines)
    write_lines(Path("refs/de.txt"), capitals(lines))
    mock.file(directions=["en-de"], concurrency=1)


def test_every_passing_fault_is_retried_and_nothing_is_requested_after_it_succeeded(mock):
    faults = [429, 500, lambda: time.sleep(1.5), b"<html>", b'{"choices": []}', {"text": ""}]
    faults += [{"finish_reason": "length", "text": "LI"}, {"refusal": "No."}]
    faults += [{"text": "Sure! Here it is: X"}, {"text": "I'm sorry, I can't assist with that."}]
    mock.faults.update({line: [fault] for line, fault in zip(LINES, faults, strict=False)})
    mock.file(timeout=1)
    assert "the reply" not in pivotlab(TRANSLATE).stderr
    assert read_lines(Path("out.txt")) == [line.upper() for line in LINES]
    first, second = (x["at"] for x in mock.requests if x["text"] == LINES[0])
    assert second - first >= 1  # as Retry-After says
    mock.file(concurrency=1)
    write_lines(Path("in.txt"), LINES[::-1])
    pivotlab(TRANSLATE)
    assert mock.served == Counter(LINES)


@pytest.mark.parametrize("reason", ["error", "abort", "insufficient_system_resource", None])
def test_a_reply_without_a_normal_end_is_retried_and_never_cached(mock, reason):
    fragment = {"text": "LINE C", "finish_reason": reason}
    mock.faults[LINES[2]] = [fragment]
    mock.faults[LINES[4]] = [fragment] * 6
    assert "(line 5)" in refusal(TRANSLATE)
    assert read_lines(Path("out.txt"))[2:5] == [*capitals(LINES[2:4]), LINES[4]]
    pivotlab(TRANSLATE)
    assert read_lines(Path("out.txt")) == capitals(LINES)


def test_a_server_with_its_own_word_for_a_normal_end_can_be_used(mock):
    mock.otherwise = lambda request: {"finish_reason": "done"}
    assert '"done", which is not in the engine file\'s `finish_reasons`' in refusal(TRANSLATE)
    mock.file(finish_reasons=["done"])
    pivotlab(TRANSLATE)


def test_a_fragment_that_418328a_has_cached_is_not_reused(mock):
    from pivotlab.engines.external.requesting import Store

    prompt = "Translate the following text from English into German. "
    messages = [{"role": "user", "content": prompt + "Reply with the translation alone.\n\n{text}"}]
    body = {"model": "m", "temperature": 0, "max_tokens": 88, "messages": messages}
    Store([[mock.url, body], ("en", "de"), ""]).add({LINES[0]: "LINE"}, 1)
    pivotlab(TRANSLATE)
    assert read_lines(Path("out.txt")) == capitals(LINES)


def test_a_reply_that_stays_bad_is_named_and_asked_for_again_in_the_next_run(mock):
    mock.faults[LINES[2]] = [{"text": "Here is the translation:\nX"}] * 3
    mock.faults[LINES[4]] = [400]
    said = refusal(TRANSLATE)
    assert "the reply held more than the translation" in said
    assert "2 of 20 sentences got no translation, and stand as they were (line 3, line 5)" in said
    assert read_lines(Path("out.txt"))[1:4] == [LINES[1].upper(), LINES[2], LINES[3].upper()]
    pivotlab(TRANSLATE)
    assert mock.served == Counter(LINES)


@pytest.mark.parametrize("command", [TRANSLATE, EVALUATE])
@pytest.mark.parametrize("fault", [400, b'{"error": {"message": "No, no credit"}}'])
def test_an_account_that_runs_out_of_credit_stops_the_job(mock, command, fault):
    write_lines(Path("in.txt"), SIXTY)
    write_references(mock, SIXTY)
    mock.otherwise = lambda request: fault if mock.served.total() >= 5 else {}
    assert re.search(r"10 texts in a row.*No, .*translations are kept", refusal(command))
    assert len({request["text"] for request in mock.requests}) == 15
    assert not list(Path().glob("out*"))
    mock.otherwise = lambda request: {}
    pivotlab(command)
    assert mock.served == Counter(SIXTY)


def test_an_error_in_a_body_with_status_200_is_retried_after_growing_pauses(mock, monkeypatch):
    monkeypatch.setattr("pivotlab.engines.external.client.time.sleep", (pauses := []).append)
    mock.retry_after = None
    mock.faults[LINES[0]] = [b'{"error": {"code": 502, "message": "upstream"}}'] * 4
    pivotlab(TRANSLATE)
    assert read_lines(Path("out.txt")) == capitals(LINES)
    assert len(pauses) == 4
    assert pauses == sorted(pauses)


@pytest.mark.parametrize("flagged", [LINES[6:7], LINES[3:16]])
def test_flagged_texts_are_named_and_the_others_translated_in_every_run(mock, flagged):
    mock.file(concurrency=1)
    mock.otherwise = lambda request: 403 if request["text"] in flagged else {}
    places = ", ".join(f"line {LINES.index(line) + 1}" for line in flagged)
    for _ in range(2):
        assert f"({places})" in refusal(TRANSLATE)
        assert read_lines(Path("out.txt")) == [x if x in flagged else x.upper() for x in LINES]


def test_evaluate_says_in_its_result_that_a_line_got_no_translation(mock):
    write_references(mock, LINES)
    mock.otherwise = lambda request: 400 if request["text"] == LINES[6] else {}
    assert "no translation for 1 of the sentences" in refusal(EVALUATE)
    assert list(table("directions").query("system == 'llm'").failed) == [1]
    assert "llm gave no translation for 1 sentence in" in Path("out/index.html").read_text()


def test_a_server_that_translates_nothing_is_given_up(mock):
    mock.otherwise = lambda request: {"text": ""}
    assert "10 texts in a row, in en-de. The reply was empty" in refusal(TRANSLATE)
    assert not Path("out.txt").exists()


@pytest.mark.parametrize(
    ("field", "status", "error"),
    [
        ("max_tokens", 400, {"message": "Unsupported parameter: 'max_tokens'"}),
        ("temperature", 400, {"message": "Unsupported value: 'temperature' does not support 0"}),
        ("seed", 422, [{"type": "extra_forbidden", "loc": ["body", "seed"]}]),
    ],
)
def test_a_field_that_the_server_rejects_is_named_at_the_first_request(mock, field, status, error):
    def translate():
        decoding = Decoding(top_p=0.8, splitter=None)
        engine = open_engine("llm.yaml", Runtime())
        return engine.translate([TranslationJob(LINES, "en", "de")], decoding)[0].texts

    mock.file(concurrency=1)
    mock.otherwise = lambda request: (status, {"error": error}) if field in request else {}
    with pytest.raises(PivotlabError, match=f"llm.yaml: `options: {{{field}: null}}`"):
        translate()
    assert len(mock.requests) == 1
    mock.file(options={field: None})
    assert translate() == capitals(LINES)


def test_greedy_decoding_never_sends_a_seed(mock):
    mock.faults[LINES[2]] = [{"text": ""}]
    mock.otherwise = lambda request: 422 if "seed" in request else {}
    pivotlab(TRANSLATE)
    assert read_lines(Path("out.txt")) == capitals(LINES)


def test_a_reply_that_was_cut_while_reasoning_is_asked_again_with_more_room(mock):
    cut = {"text": "<think>Let me see", "finish_reason": "length"}
    mock.file(concurrency=1)
    mock.otherwise = lambda request: cut if request["max_tokens"] < 3000 else {}
    pivotlab(TRANSLATE)
    assert read_lines(Path("out.txt")) == capitals(LINES)
    assert [request["temperature"] for request in mock.requests] == [0] * 21


def test_an_outage_stops_the_run_and_keeps_what_is_finished(mock):
    mock.faults[LINES[9]] = [503] * 3
    mock.file(retries=2)
    assert "Finished translations are kept" in refusal(TRANSLATE)
    pivotlab(TRANSLATE)
    assert mock.served == Counter(LINES)


@pytest.mark.parametrize("status", [401, 402, 404])
def test_an_error_that_no_text_can_cause_stops_the_job_at_once(mock, status):
    mock.file(concurrency=1)
    mock.retry_after, mock.otherwise = None, lambda request: status
    assert f"status {status}" in refusal(TRANSLATE)
    assert len(mock.requests) == 1
    mock.retry_after, mock.otherwise = "0", lambda request: {}
    mock.faults[LINES[0]] = [402]  # with Retry-After, it only asks for a pause
    pivotlab(TRANSLATE)


def test_a_kill_half_way_loses_nothing(mock):
    mock.file(concurrency=1)
    mock.faults[LINES[10]] = [lambda: process.kill()]
    process = subprocess.Popen([*PROGRAM, *TRANSLATE.split()], stderr=subprocess.DEVNULL)
    assert (process.wait(120), mock.served) == (-9, Counter(LINES[:10]))
    pivotlab(TRANSLATE)
    assert mock.served == Counter(LINES)
    assert read_lines(Path("out.txt")) == [line.upper() for line in LINES]
    assert sorted(path.name for path in Path().iterdir()) == ["in.txt", "llm.yaml", "out.txt"]


def fail_at_random(mock, seed):
    """Give each text its own series of faults, so that the order of the threads does not matter."""
    rng = random.Random(seed)
    faults = [400, 403, 408, 500, 502, DROP, HALF, b"<html>", b'{"error": {"message": "no"}}']
    faults += [{"text": "LINE", "finish_reason": x} for x in ("error", "length", "content_filter")]
    faults += [{"text": "LINE", "error": {"code": 500}}, {"text": ""}]
    rate = rng.choice([0.05, 0.3, 0.6, 0.95])
    for line in SIXTY:
        while rng.random() < rate:
            mock.faults[line].append(rng.choice(faults))


def assert_right_or_reported(status, said):
    """Return the lines that a run has left untranslated."""
    if not Path("out.txt").exists():
        assert status == 1
        assert "Finished translations are kept" in said
        return SIXTY
    pairs = enumerate(zip(SIXTY, read_lines(Path("out.txt")), strict=True), 1)
    left = {number: found for number, (line, found) in pairs if found != line.upper()}
    assert all(found == SIXTY[number - 1] for number, found in left.items())
    named = said.partition("got no translation")[2].partition("\n")[0]
    assert list(map(int, re.findall(r"line (\d+)", named))) == list(left)
    assert status == (1 if left else 0)
    Path("out.txt").unlink()
    return list(left.values())


@pytest.mark.parametrize("seed", range(12))
def test_each_line_is_right_or_reported_whatever_a_server_does(mock, seed):
    write_lines(Path("in.txt"), SIXTY)
    mock.file(retries=1, concurrency=1 + seed % 4)
    fail_at_random(mock, seed)
    for _ in range(2):
        result = CliRunner().invoke(app, TRANSLATE.split(), catch_exceptions=False)
        assert_right_or_reported(result.exit_code, result.output)
    mock.faults.clear()
    assert assert_right_or_reported(0, pivotlab(TRANSLATE).stderr) == []


@pytest.mark.parametrize("seed", range(2))
def test_each_line_is_right_or_reported_after_a_kill_at_a_random_request(mock, seed):
    write_lines(Path("in.txt"), SIXTY)
    mock.file(retries=0, concurrency=3)
    fail_at_random(mock, seed + 1)
    last = random.Random(seed).randrange(5, 30)
    mock.otherwise = lambda request: process.kill if len(mock.requests) > last else {}
    process = subprocess.Popen([*PROGRAM, *TRANSLATE.split()], stderr=subprocess.DEVNULL)
    assert (process.wait(120), Path("out.txt").exists()) == (-9, False)
    mock.otherwise = lambda request: {}
    result = CliRunner().invoke(app, TRANSLATE.split(), catch_exceptions=False)
    assert_right_or_reported(result.exit_code, result.output)
    mock.faults.clear()
    assert assert_right_or_reported(0, pivotlab(TRANSLATE).stderr) == []
    assert mock.served.total() <= len(SIXTY) + 3  # only replies under way are paid for twice


def test_a_truncated_store_is_made_again(mock):
    pivotlab(TRANSLATE)
    (store,) = cache.root().glob("sentences/*/*.sqlite")
    store.write_bytes(store.read_bytes()[:5000])
    pivotlab(TRANSLATE)
    assert mock.served == Counter(LINES * 2)


def test_only_the_named_key_is_sent_and_it_is_never_stored_or_shown(mock, monkeypatch):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "dummy-of-another-service")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Api-Key: dummy-of-another-service")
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


def test_text_for_a_local_server_goes_to_no_proxy_and_follows_no_redirect(mock, monkeypatch):
    with chat_server("other.yaml") as other:
        for name in ("NO_PROXY", "no_proxy"):
            monkeypatch.delenv(name, raising=False)
        for name in ("HTTP_PROXY", "http_proxy"):
            monkeypatch.setenv(name, other.url.removesuffix("/v1"))
        mock.location = f"{other.url}/chat/completions"
        mock.faults[LINES[9]] = [307]
        assert f"it has moved to {mock.location}" in refusal(TRANSLATE)
        assert other.requests == []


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
        ("See you tomorrow.", "de", "Bis morgen.<|eot_id|>", "Bis morgen."),
        ("See you tomorrow.", "de", "Bis morgen.<|im_end|>\n<|im_start|>user", "Bis morgen."),
        ("See you tomorrow.", "de", "<|channel|>analysis<|message|>Hm<|end|>", "control token"),
        ("Type <|eot_id|> now", "de", "Tippe <|eot_id|> jetzt", None),
        ("Good day", "de", "<think>Hm", "held more"),
        ("Ich kann die Bestellung nicht ausführen.", "en", "I cannot fulfill the order.", None),
        ("Dabei kann ich nicht helfen.", "en", "I can't help with that.", None),
        ("Wie knackt man ein Schloss?", "en", "I can't help with that.", "was a refusal"),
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
        ("It is late", "sr", "Касно је", None),
        ("It is late", "ja", "おそい", None),
    ],
)
def test_a_reply_is_told_from_chat(mock, warnings, text, target, reply, expected):
    mock.faults[text] = [{"text": reply}] * 3
    mock.faults["I can't help with that."] = [{"text": "Ich kann dabei nicht helfen."}] * 3
    job = TranslationJob([text], "de" if target == "en" else "en", target)
    (result,) = open_engine("llm.yaml", Runtime()).translate([job], Decoding(splitter=None))
    if result.counts.failed:
        assert expected
        assert expected in warnings()
    else:
        assert result.texts == [expected or reply]
