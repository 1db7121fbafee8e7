"""`pivotlab diff`: what changed in the committed results since a git revision, as Markdown."""

import json
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from pivotlab.analysis.changes import COLUMNS, changes
from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import write_text
from pivotlab.core.scratch import scratch_folder
from pivotlab.core.significance import LEVEL
from pivotlab.core.tables import read_table

_METRICS, _LEFT_OUT = "metrics.json", "tables/left_out.csv"
_SUMMARIES = ("_headline.", "remedies.")  # keys of metrics.json that only restate tested figures

Figures = dict[str, object]


def diff(revision: str = "HEAD") -> str:
    """Compare each profile's results in this folder with those at `revision`. Return Markdown."""
    commit = _git("rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")
    if commit is None:
        raise PivotlabError(f"git knows no revision {revision} in this folder")
    if not (paths := sorted(Path("reports").glob(f"*/{_METRICS}"))):
        raise PivotlabError(
            "This folder has no reports/. Run `pivotlab diff` in a pipeline's folder"
        )
    parts = [part for path in paths for part in _profile(path.parent, commit.strip())]
    return "\n\n".join(parts or [f"No result has changed since {_text(revision)}."]) + "\n"


def _git(*arguments: str) -> str | None:
    done = subprocess.run(["git", *arguments], capture_output=True, encoding="utf-8")
    return None if done.returncode else done.stdout


def _profile(folder: Path, commit: str) -> Iterator[str]:
    def versions(name: str) -> tuple[str | None, str | None]:
        now = (folder / name).read_text(encoding="utf-8") if (folder / name).exists() else None
        return _git("show", f"{commit}:./{(folder / name).as_posix()}"), now

    old, new = (dict(_flattened(json.loads(text or "{}"))) for text in versions(_METRICS))
    tests, texts = pd.DataFrame(columns=COLUMNS), versions(_LEFT_OUT)
    if has_tests := all(texts):
        tables = [_as_table(str(text)) for text in texts]
        tests = changes(*tables)
        old, new = (
            {x: y for x, y in figures.items() if not x.startswith(_SUMMARIES)}
            | dict(zip(table.key, table.value, strict=True))
            for figures, table in zip((old, new), tables, strict=True)
        )
    if old == new:
        return
    yield f"### {_text(folder.name)}"
    moved, tested = tests[tests.change != 0], set(tests.key)
    clear, rest = (moved[(moved.p_adjusted < LEVEL) == x] for x in (True, False))
    others = [key for key in old | new if key not in tested and old.get(key) != new.get(key)]
    # A figure that is gone or new, or a changed name such as an encoder's, needs no test.
    plain = [x for x in others if not all(isinstance(y.get(x), float | int) for y in (old, new))]
    if len(clear):
        yield f"**Changed beyond noise: {len(clear)} of {len(tests)} figures.**"
        yield _tested(clear)
    elif has_tests:
        yield f"None of the {len(tests)} figures that both runs have changed beyond noise."
    else:
        yield f"Nothing could be tested, because one of the runs has no `{_LEFT_OUT}`."
    if plain:
        yield "**Added, removed or replaced:**"
        yield _untested(plain, old, new)
    if len(rest):
        yield _folded(f"Changes within noise: {len(rest)}", _tested(rest))
    if untested := [key for key in others if key not in plain]:
        yield _folded(f"Changes without a test: {len(untested)}", _untested(untested, old, new))
    if len(clear):
        yield (
            "The tests leave out the translation model's seed, which can move its scores too, and "
            "those of classifiers that rely on its translations."
        )


def _as_table(text: str) -> pd.DataFrame:
    with scratch_folder() as scratch:
        write_text(scratch / "table.csv", text)
        return read_table(scratch / "table.csv")


def _flattened(values: dict[str, object], prefix: str = "") -> Iterator[tuple[str, object]]:
    for key, value in values.items():
        yield from (
            _flattened(value, f"{prefix}{key}.")
            if isinstance(value, dict)
            else [(prefix + key, value)]
        )


def _tested(rows: pd.DataFrame) -> str:
    rows = rows.sort_values("p_adjusted", kind="stable")
    cells = []
    for x in rows.itertuples():
        interval = f"{x.change_low:+z.1f} to {x.change_high:+z.1f}" * pd.notna(x.change_low)
        figures = f"{x.before:z.1f}", f"{x.after:z.1f}", f"{x.change:+z.1f}"
        cells.append([_text(x.key), *figures, interval])
    return _table(["Figure", "Before", "After", "Change", "95% interval"], cells)


def _untested(keys: list[str], old: Figures, new: Figures) -> str:
    def cell(value: object) -> str:
        return (
            "absent"
            if value is None
            else f"{value:z.1f}"
            if isinstance(value, float)
            else _text(value)
        )

    return _table(
        ["Figure", "Before", "After"],
        [[_text(x), cell(old.get(x)), cell(new.get(x))] for x in keys],
    )


def _table(header: list[str], rows: list[list[str]]) -> str:
    rule = ["---", *["---:"] * (len(header) - 1)]
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *rows))


def _folded(title: str, body: str) -> str:
    return f"<details><summary>{title}</summary>\n\n{body}\n\n</details>"


def _text(value: object) -> str:
    """Put a user's text into a code span, where it is no markup, link or mention."""
    text = " ".join(str(value).split()).replace("|", r"\|")
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"
