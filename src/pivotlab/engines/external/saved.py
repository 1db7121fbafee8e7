"""An engine that looks texts up in tables of translations that were made elsewhere."""

import unicodedata
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path

from pivotlab.core.digests import digest
from pivotlab.core.varieties import language_tag, without_region
from pivotlab.engines.decoding import Decoding
from pivotlab.engines.engine import SegmentEngine
from pivotlab.engines.files import EngineFile, LanguageSettings
from pivotlab.engines.jobs import AdvanceShare, Direction, Output, Segment
from pivotlab.engines.missing import COLUMNS, raise_if_missing
from pivotlab.runtime.console import log
from pivotlab.userfiles.formats import sheet_of
from pivotlab.userfiles.tables import read_user_table


class SavedSettings(LanguageSettings):
    saved: str | tuple[str, ...]  # tables with the columns src, tgt, text and translation
    encoding: str = "utf-8"

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.saved:
            raise ValueError("saved must name a table")


class Saved(SegmentEngine):
    """Looks up whole texts. A table that does not exist yet is empty, so that all are missing."""

    is_saved = True

    def __init__(self, file: EngineFile) -> None:
        self.name = file.name
        self._settings = file.settings(SavedSettings)
        names = self._settings.saved
        names = (names,) if isinstance(names, str) else names
        self._paths = [file.folder / Path(name).expanduser() for name in names]
        self.revision = digest(self._settings)  # which adding rows does not change

    def files(self) -> list[Path]:
        tables = (sheet_of(path)[0] for path in self._paths)
        return [*super().files(), *filter(Path.exists, tables)]

    def knows(self, source: str, target: str) -> bool:
        return self._settings.allows(source, target)

    def translate_segments(
        self, segments: Sequence[Segment], decoding: Decoding, advance: AdvanceShare
    ) -> Mapping[Segment, Output]:
        found = {segment: self._find(segment) for segment in segments}
        table = sheet_of(self._paths[0])[0]
        listing = table.with_name(f"{table.stem}.missing.csv")
        raise_if_missing({segment: listing for segment, text in found.items() if not text})
        return {segment: Output(text) for segment, text in found.items()}

    def _find(self, segment: Segment) -> str:
        """Look a text up. A region that only the table or only the request names is ignored."""
        wanted = segment.source, segment.target
        by_direction = self._rows.get(_key(*segment), {})
        fitting = [saved for saved in by_direction if all(map(_may_stand_for, saved, wanted))]
        if not fitting:
            return ""
        translation = by_direction[wanted if wanted in fitting else fitting[0]]
        if "\n" in segment.text:
            return translation
        return " ".join(translation.split())  # a line stays one line

    @cached_property
    def _rows(self) -> dict[Segment, dict[Direction, str]]:
        """Return the translations by `_key`, and then by their direction with its regions."""
        found = defaultdict[Segment, dict[Direction, str]](dict)
        conflicts = 0
        for path in self._paths:
            if not sheet_of(path)[0].exists():
                log.warning("%s does not exist, so it holds no translations yet", path)
                continue
            for row in read_user_table(path, COLUMNS, self._settings.encoding):
                if not (row["text"] and row["translation"]):
                    continue
                if not (row["src"] and row["tgt"]):
                    raise row.error("src or tgt is empty")
                direction = language_tag(row["src"]), language_tag(row["tgt"])
                by_direction = found[_key(row["text"], *direction)]
                first = by_direction.setdefault(direction, row["translation"])
                if first != row["translation"]:
                    conflicts += 1
        if conflicts:
            log.warning(
                "%s: only a text's first translation is used; rows with another: %d",
                self.name,
                conflicts,
            )
        return found


def _key(text: str, source: str, target: str) -> Segment:
    """Return what a text is looked up by, whatever its spacing, Unicode form and regions."""
    plain = " ".join(unicodedata.normalize("NFC", text).split())
    return Segment(plain, without_region(source), without_region(target))


def _may_stand_for(saved: str, wanted: str) -> bool:
    return saved == wanted or without_region(saved) in (saved, wanted)
