"""Read scores for each line that were made elsewhere, by people or by a metric.

A file is a plain table, WMT's human scores for each segment, or a table of MQM annotations.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pivotlab.core.cells import column_key, first_few
from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import read_lines, stream_lines
from pivotlab.runtime.console import log
from pivotlab.translation.scoring import mqm
from pivotlab.translation.scoring.hypotheses import Direction, Key, find_direction
from pivotlab.translation.scoring.metrics.registry import FAULTS, METRICS, OFF_TARGET
from pivotlab.translation.scoring.names import find_system
from pivotlab.translation.scoring.scales import different_scales
from pivotlab.translation.scoring.user_files import UserFiles
from pivotlab.userfiles.formats import NoHeaderError, TableSource
from pivotlab.userfiles.tables import Row, Table, open_table

MQM = "mqm"
_LINE_COLUMNS = ("line", "seg_id", "segment_id", "segment")
_DIRECTION_COLUMNS = ("direction", "pair", "lp")
_WMT_COLUMNS = ("sys", "sid", "raw.scr", "z.scr")
_WMT_METRICS = {"human_z": "z.scr", "human_raw": "raw.scr"}
# Columns of a plain table that may hold numbers, but no scores.
_NO_SCORES = re.compile(
    r"system|src|tgt|metric|line|segment|doc|document|rater|annotator|n|index|(.*_)?id|unnamed.*|"
)
_TAKEN = {"lines", "seed", "directions", "rank", "cluster", OFF_TARGET, *FAULTS}
# How a human translation is named among the systems, as in HUMAN-C, ref, refA or ref.B.
_TRANSLATOR = re.compile(r"(human|ref|reference)([-_. ]?(ref)?[a-z\d])?", re.IGNORECASE)
_SAMPLED = 200  # cells of a column that decide whether it holds numbers


class SegmentScores:
    """The scores in some files, checked against the outputs that they belong to."""

    def __init__(
        self, paths: Sequence[Path], files: UserFiles, computed: Collection[str], encoding: str
    ) -> None:
        """Read the files. `computed` names the metrics that pivotlab computes in this run."""
        self._files = files
        self._computed = computed
        self._systems: dict[str, str | None] = {}  # by the name in a file
        self._places: dict[tuple[Key, str, int], str] = {}  # of each score
        # By metric, the score of each line, which is NaN if there is none. A key that is not among
        # the outputs is a human translation.
        self.values = defaultdict[Key, dict[str, NDArray[np.float64]]](dict)
        self._signatures: dict[tuple[str, str], set[str]] = {}  # with their target languages
        self.unexplained: list[str] = []  # the metrics whose layout does not say which way is up
        self.penalties: list[str] = []  # those in which the layout says that lower is better
        for path in paths:
            self._read(path, encoding)
        self._drop_single_lines()

    @property
    def metrics(self) -> list[str]:
        return list(dict.fromkeys(metric for metric, _ in self._signatures))

    def signatures(self) -> pd.DataFrame:
        """Return rows for the table `signatures`, which name the file of each metric."""
        all_targets = {target for _, target in self._files.sets}
        rows = []
        for system in self._files.systems:
            for (metric, signature), targets in self._signatures.items():
                listed = "all" if targets == all_targets else " ".join(sorted(targets))
                rows.append((system, metric, signature, listed))
        return pd.DataFrame(rows, columns=["system", "metric", "signature", "targets"])

    def cautions(self) -> list[str]:
        """Return what a reader must know to trust these scores."""
        sentences = []
        several = len({key.direction for key in self.values}) > 1
        for metric in self.metrics:
            scores = {}
            for key, by_metric in self.values.items():
                where = f" in {key.source}-{key.target}" if several else ""
                if metric in by_metric:
                    scores[key.system + where] = by_metric[metric]
            caution = different_scales(metric, scores)
            if caution:
                log.warning("%s", caution)
                sentences.append(caution)
        gapped = [
            metric
            for metric in self.metrics
            if any(np.isnan(own.get(metric, 0)).any() for own in self.values.values())
        ]
        if gapped:
            sentences.append(
                f"Some lines have no score in {', '.join(gapped)}. A system's score is the mean of "
                "the lines that it has, and a test of two systems uses the lines that both have."
            )
        translators = {key.system for key in self.values if key not in self._files.hypotheses}
        if translators:
            sentences.append(
                f"The segment scores also cover {', '.join(sorted(translators))}, which is taken "
                "to be a human translation, and is ranked by those scores alone."
            )
        if self.penalties:
            sentences.append(f"Lower is better in {MQM}, the mean weight of a line's errors.")
        return sentences

    def _read(self, path: Path, encoding: str) -> None:
        table = _open(path, encoding)
        rows = table.whole()
        before = len(self._places)
        if all(column in table for column in _WMT_COLUMNS):
            self._read_wmt(path, rows)
        elif all(column in table for column in mqm.COLUMNS):
            self._read_mqm(path, rows)
        else:
            self._read_plain(table, rows)
        if len(self._places) == before:
            raise PivotlabError(f"{path} holds no scores")

    def _read_wmt(self, path: Path, rows: Sequence[Row]) -> None:
        named = re.fullmatch(r"ad-seg-scores-([a-z]+-[a-z]+)", path.stem)
        if named and self._named_direction(named[1]) is None:
            raise PivotlabError(f"{path} is for {named[1]}, in which no system is scored")
        direction = self._file_direction(path)
        for row in rows:
            name = row["sys"]
            if not self._system(name):  # WMT appends a number, as in Online-B.0
                name = re.sub(r"\.\d+$", "", name)
            key, line = self._key(row, name, direction), _whole_number(row, "sid")
            for metric, column in _WMT_METRICS.items():
                self._add(row, key, line, metric, row.number(column), f"column:{column.upper()}")

    def _read_mqm(self, path: Path, rows: Sequence[Row]) -> None:
        direction = self._file_direction(path)
        systems = defaultdict[str, dict[int, list[Row]]](dict)
        for row in rows:
            system = self._key(row, row["system"], direction).system
            systems[system].setdefault(_whole_number(row, "seg_id"), []).append(row)
        outputs = {
            key.system: read_lines(output)
            for key, output in self._files.hypotheses.items()
            if key.direction == direction
        }
        lines = mqm.line_numbers(systems, outputs)
        for system, segments in systems.items():
            for seg_id, own in segments.items():
                key = Key(system, *direction)
                self._add(own[0], key, lines[seg_id], MQM, mqm.penalty(own), mqm.WEIGHTS)
        self.penalties = [MQM]

    def _read_plain(self, table: Table, rows: Sequence[Row]) -> None:
        """Read a column for each metric, or the columns `metric` and `score`."""
        line_column = next(column for column in _LINE_COLUMNS if column in table)
        is_long = "metric" in table and "score" in table
        columns = ["score"] if is_long else [key for key in table.keys if _holds_scores(rows, key)]
        directions = self._row_directions(table, rows)
        for row, direction in zip(rows, directions, strict=True):
            key, line = self._key(row, row["system"], direction), _whole_number(row, line_column)
            for column in columns:
                metric = column_key(row["metric"]) if is_long else column
                if metric not in self.unexplained:
                    self._check_name(row, metric)
                    self.unexplained.append(metric)
                self._add(row, key, line, metric, row.number(column), f"column:{column}")

    def _check_name(self, row: Row, metric: str) -> None:
        if not metric:
            raise row.error("the column metric is empty")
        is_counted = metric in METRICS and METRICS[metric].counting
        if is_counted or metric in self._computed or metric in {*_TAKEN, "system", "src", "tgt"}:
            raise row.error(
                f"pivotlab has a column {metric} of its own. Rename yours, as in my_{metric}"
            )

    def _named_direction(self, name: str) -> Direction | None:
        languages = {language for direction in self._files.sets for language in direction}
        direction = find_direction(name, languages)
        return direction if direction in self._files.sets else None

    def _row_directions(self, table: Table, rows: Sequence[Row]) -> list[Direction]:
        columns = [column for column in _DIRECTION_COLUMNS if column in table][:1]
        if not columns and "src" in table and "tgt" in table:
            columns = ["src", "tgt"]
        if not columns:
            return [self._file_direction(table.path)] * len(rows)
        directions = []
        by_name: dict[str, Direction | None] = {}
        for row in rows:
            name = "-".join(row[column] for column in columns)
            if name not in by_name:
                by_name[name] = self._named_direction(name)
            direction = by_name[name]
            if direction is None:
                raise row.error(f"{name[:40]!r} is none of the directions {self._directions()}")
            directions.append(direction)
        return directions

    def _file_direction(self, path: Path) -> Direction:
        """Return the only direction that is scored, or else the one that a file's name holds."""
        directions = list(self._files.sets)
        if len(directions) > 1:
            directions = [
                (source, target)
                for source, target in directions
                if re.search(rf"(?<![a-z]){source}[-_]?{target}(?![a-z])", path.stem.casefold())
            ]
        if len(directions) != 1:
            raise PivotlabError(
                f"{path} does not say which of {self._directions()} it is for. Put the direction "
                "in the file's name, or in the columns src and tgt"
            )
        return directions[0]

    def _directions(self) -> str:
        return first_few(["-".join(direction) for direction in self._files.sets], 10)

    def _system(self, name: str) -> str | None:
        if name not in self._systems:
            system = find_system(name, self._files.hypotheses)
            references = (path for own in self._files.sets.values() for path in own.references)
            is_reference = any(name in (path.name, path.stem) for path in references)
            if system is None and (is_reference or _TRANSLATOR.fullmatch(name)):
                system = name
            self._systems[name] = system
        return self._systems[name]

    def _key(self, row: Row, name: str, direction: Direction) -> Key:
        key = Key(self._system(name) or "", *direction)
        if key in self._files.hypotheses or key in self.values:
            return key
        if not key.system or key.system in self._files.systems:
            entered = [key.system for key in self._files.hypotheses if key.direction == direction]
            raise row.error(
                f"{name!r} is none of the systems in {'-'.join(direction)}: "
                + first_few(entered, 20)
            )
        return key

    def _add(
        self, row: Row, key: Key, line: int, metric: str, score: float | None, origin: str
    ) -> None:
        length = self._files.sets[key.direction].length or 0
        if not 1 <= line <= length:
            raise row.error(f"there is no line {line}: the test set's lines are 1 to {length}")
        if score is None:
            return
        if (key, metric, line) in self._places:
            raise row.error(
                f"line {line} of {key.system} is scored twice in {metric}, first in "
                f"{self._places[key, metric, line]}. Give one score for each line, and a name of "
                "its own to each metric"
            )
        self._places[key, metric, line] = f"{row.path}, {row.place}"
        if metric not in self.values[key]:
            self.values[key][metric] = np.full(length, np.nan)
            signature = f"file:{row.path.name}|{origin}"
            self._signatures.setdefault((metric, signature), set()).add(key.target)
        self.values[key][metric][line - 1] = score

    def _drop_single_lines(self) -> None:
        """Leave out a system's score that rests on one line, which allows no interval or test."""
        for key, by_metric in self.values.items():
            for metric, values in list(by_metric.items()):
                if len(values) > 1 and np.count_nonzero(~np.isnan(values)) == 1:
                    log.warning(
                        "%s has only one score in %s, which is left out", key.system, metric
                    )
                    del by_metric[metric]


def _open(path: Path, encoding: str) -> Table:
    if not path.exists() and "#" not in path.name:
        raise PivotlabError(f"{path} does not exist")
    for required in [*(("system", column) for column in _LINE_COLUMNS), _WMT_COLUMNS]:
        with suppress(NoHeaderError):
            return open_table(path, required, encoding)

    def spaced_rows() -> Iterator[tuple[str, list[str]]]:
        for number, line in enumerate(stream_lines(path, encoding), 1):
            yield f"line {number}", line.split()

    if path.suffix.lower() in (".csv", ".txt"):  # WMT separates its columns with spaces
        _, header = next(spaced_rows(), ("", []))
        if set(_WMT_COLUMNS) <= set(map(column_key, header)):
            return Table(path, TableSource(header, spaced_rows))  # which skips the header's row
    raise PivotlabError(
        f"{path} needs a header with the columns system and line, and a column of scores"
    )


def _whole_number(row: Row, column: str) -> int:
    match = re.fullmatch(r"(\d{1,9})([.,]0)?", row[column])
    if not match:
        raise row.error(f"{column} is {row[column][:40]!r}, which is not the number of a line")
    return int(match[1])


def _holds_scores(rows: Sequence[Row], column: str) -> bool:
    """Say whether most cells are numbers. Texts, and numbers such as ids, are passed over."""
    if _NO_SCORES.fullmatch(column):
        return False
    numbers = texts = 0
    for row in rows:
        try:
            numbers += row.number(column) is not None
        except PivotlabError:
            texts += 1
        if numbers + texts == _SAMPLED:
            break
    return numbers > 0 and numbers >= texts
