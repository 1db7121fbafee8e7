"""Limits on users' files, far above real use. A file past one is refused before it is read."""

from pathlib import Path

from pivotlab.core.errors import PivotlabError

TABLE = 1_000_000_000  # maximum bytes of a table that is read into memory, compressed or not
EXPANSION = 200  # maximum compression ratio of an archive that unpacks to more than _SMALL bytes
_SMALL = 100_000_000


def most_unpacked(archive: Path) -> int:
    return max(_SMALL, EXPANSION * archive.stat().st_size)


def require_modest(archive: Path, unpacked: int) -> None:
    if unpacked > most_unpacked(archive):
        raise PivotlabError(
            f"{archive} would unpack to {unpacked / 1e6:,.0f} MB or more, "
            f"over the limit of {EXPANSION} times its size"
        )


def require_holdable(path: Path, size: int) -> None:
    if size > TABLE:
        raise PivotlabError(
            f"{path} is over the limit of {TABLE / 1e9:g} GB for a table that is read whole"
        )
