"""Downloads that retry and resume, and files pinned by URL and SHA-256.

Corpora run to gigabytes, and OPUS publishes no checksums. pooch can neither resume a download nor
check a file by its content, so this module uses requests directly.
"""

import csv
import os
import time
from collections.abc import Callable
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path
from urllib.parse import urlsplit

from pivotlab.core.digests import digest, file_digest
from pivotlab.core.errors import PivotlabError
from pivotlab.runtime.cache import keyed
from pivotlab.runtime.console import log

PAUSES: tuple[float, ...] = (1, 2, 5, 15, 40)  # seconds to wait before each retry
_TEMPORARY_STATUSES = (408, 429)  # the only HTTP statuses below 500 that are worth a retry


@dataclass(frozen=True)
class Pin:
    url: str
    sha256: str


def read_pins(module_file: str) -> dict[str, Pin]:
    """Read the named URLs and checksums in the TSV file that has the module's name."""
    with Path(module_file).with_suffix(".tsv").open(encoding="utf-8", newline="") as file:
        rows = csv.DictReader(file, delimiter="\t")
        return {row["name"]: Pin(row["url"], row["sha256"]) for row in rows}


def _mirror_name(url: str) -> str:
    address = urlsplit(url)
    return address.netloc + address.path


def mirrored(url: str) -> Path | None:
    """Return the URL's local copy at `$PIVOTLAB_MIRROR/<host>/<path>`, if it exists."""
    mirror = os.environ.get("PIVOTLAB_MIRROR")
    if not mirror:
        return None
    path = Path(mirror).expanduser() / _mirror_name(url)
    return path if path.is_file() else None


def fetch(pin: Pin) -> Path:
    """Return a pinned file from the mirror or by download, checking its SHA-256 either way."""
    copy = mirrored(pin.url)
    if copy:
        found = file_digest(copy)
        if found != pin.sha256:
            raise PivotlabError(f"Checksum error: {copy} has SHA-256 {found}, not {pin.sha256}")
        return copy

    def check(path: Path) -> None:
        if file_digest(path) != pin.sha256:
            raise ValueError("its SHA-256 differs, so it is not the pinned file")

    def build(folder: Path) -> None:
        log.info("Downloading %s", pin.url)
        try:
            download(pin.url, folder / "file", check)
        except PivotlabError as error:
            raise PivotlabError(
                f"{error} No copy has passed its checksum; "
                f"you can put one at $PIVOTLAB_MIRROR/{_mirror_name(pin.url)}"
            ) from error

    return keyed("downloads", pin.sha256, build, resumes=True) / "file"


def fetch_unpinned(url: str, check: Callable[[Path], None]) -> Path:
    """Fetch a URL whose content never changes, but whose checksum is not known."""

    def build(folder: Path) -> None:
        download(url, folder / "file", check)

    return mirrored(url) or keyed("downloads", digest(url), build, resumes=True) / "file"


def download(url: str, path: Path, check: Callable[[Path], None], resumes: bool = True) -> None:
    """Download to `path`, retrying until `check` no longer raises ValueError for the file.

    With `resumes`, a partial download is continued, and any progress resets the count of retries.
    """
    import requests

    failures = 0
    most_bytes = 0
    while True:
        if not resumes:
            path.unlink(missing_ok=True)
        is_lasting = False
        try:
            _transfer(url, path)
            check(path)
            return
        except requests.RequestException as error:
            if error.response is None:
                reason = "the connection failed or broke off"
            else:
                status = error.response.status_code
                reason = f"status {status}"
                is_lasting = status < 500 and status not in _TEMPORARY_STATUSES
        except ValueError as error:
            reason = str(error)
            path.unlink(missing_ok=True)
        if resumes and _size(path) > most_bytes:
            failures = 0
            most_bytes = _size(path)
        if is_lasting or failures == len(PAUSES):
            raise PivotlabError(f"Cannot download {url}: {reason}. Run again to resume.")
        log.warning("%s: %s; trying again", url, reason)
        time.sleep(PAUSES[failures])
        failures += 1


def _transfer(url: str, path: Path) -> None:
    """Fetch the bytes that `path` lacks, or all of them if the server cannot send a part."""
    import requests

    start = _size(path)
    headers = {"Accept-Encoding": "identity"}  # so that a range counts the file's own bytes
    if start:
        headers["Range"] = f"bytes={start}-"
    with requests.get(url, headers=headers, stream=True, timeout=60) as response:
        if start and response.status_code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
            return  # the file was complete already
        response.raise_for_status()
        mode = "ab" if response.status_code == HTTPStatus.PARTIAL_CONTENT else "wb"
        with path.open(mode) as file:
            file.writelines(response.iter_content(1 << 14))


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0
