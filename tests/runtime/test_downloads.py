import hashlib

import pytest

from pivotlab.core.errors import PivotlabError
from pivotlab.runtime import cache
from pivotlab.runtime.downloads import Pin, fetch

BODY = b"".join(b"line %d\n" % number for number in range(50_000))
NAME = "some/file.txt"


@pytest.fixture
def pin(server):
    server.files[NAME] = BODY
    return Pin(server.url(NAME), hashlib.sha256(BODY).hexdigest())


def test_a_file_is_downloaded_once(server, pin):
    assert fetch(pin).read_bytes() == fetch(pin).read_bytes() == BODY
    assert len(server.requests) == 1


@pytest.mark.parametrize("fault", [b"<h1>Oops</h1>", b"", 503, 429])
def test_a_passing_fault_is_retried_and_a_lasting_one_caches_nothing(server, pin, fault):
    server.faults[NAME] = [fault] * 5
    with pytest.raises(PivotlabError, match="checksum"):
        fetch(pin)
    assert sum(entry.size for entry in cache.entries()) == 0
    assert fetch(pin).read_bytes() == BODY
    assert len(server.requests) == 6


def test_a_missing_file_is_asked_for_once(server, pin):
    server.files.clear()
    with pytest.raises(PivotlabError, match="status 404"):
        fetch(pin)
    assert len(server.requests) == 1


def test_a_cut_download_goes_on_where_it_stopped_even_in_a_later_run(server, pin):
    server.faults[NAME] = ["cut"] * 4 + [503] * 2
    with pytest.raises(PivotlabError, match="Run again"):
        fetch(pin)
    assert fetch(pin).read_bytes() == BODY
    starts = [start for _, start in server.requests]
    assert starts == sorted(starts)
    assert starts[-1] > 0.8 * len(BODY)


def test_a_server_that_cannot_resume_sends_the_whole_file_again(server, pin):
    server.ranges, server.faults[NAME] = False, ["cut"]
    assert fetch(pin).read_bytes() == BODY


def test_the_mirror_comes_first_and_is_checked_too(server, pin, tmp_path, monkeypatch):
    monkeypatch.setenv("PIVOTLAB_MIRROR", str(tmp_path))
    copy = tmp_path / pin.url.removeprefix("http://")
    copy.parent.mkdir(parents=True)
    copy.write_bytes(BODY)
    assert fetch(pin) == copy
    copy.write_bytes(BODY + b"edited")
    with pytest.raises(PivotlabError, match="Checksum error"):
        fetch(pin)
    assert not server.requests
