"""`pivotlab diff`: what changed in the committed results since a git revision, as Markdown.

The GitHub workflow runs this with only DVC, pandas and SciPy installed.
"""

import re
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from pivotlab.core.errors import PivotlabError
from pivotlab.core.verdicts import TWO_RUNS, UNCLEAR
from pivotlab.pipeline.changes import (
    BEYOND_NOISE,
    COLUMNS,
    INCOMPARABLE,
    THESE_RUNS,
    changes,
)
from pivotlab.pipeline.stored_results import (
    LEFT_OUT_FILE,
    METRICS_FILE,
    Figures,
    StoredResults,
    git,
)

_SUMMARIES = ("_headline.", "remedies.")  # keys of metrics.json that only restate tested figures


def diff(revision: str = "HEAD") -> str:
    """Compare each profile's results in this folder with those at `revision`. Return Markdown."""
    commit = git("rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")
    if commit is None and Path(revision, "model").is_dir():
        raise PivotlabError(f"{revision} is a run folder. Name a second one to compare it with")
    if commit is None:
        raise PivotlabError(f"git knows no revision {revision} in this folder")
    paths = sorted(Path("reports").glob(f"*/{METRICS_FILE}"))
    if not paths:
        raise PivotlabError(
            "This folder has no reports/. Run `pivotlab diff` in a pipeline's folder"
        )
    parts: list[str] = []
    for path in paths:
        before = StoredResults(path.parent, commit.decode().strip())
        parts += _profile(before, StoredResults(path.parent))
    return "\n\n".join(parts or [f"No result has changed since {_text(revision)}."]) + "\n"


def _profile(before: StoredResults, after: StoredResults) -> Iterator[str]:
    """Yield the Markdown blocks on one profile, or none if it has not changed."""
    old, new = before.figures(), after.figures()
    old_table, new_table = before.left_out(), after.left_out()
    tests, has_tests = pd.DataFrame(columns=COLUMNS), False
    if old_table is not None and new_table is not None:
        engine = before.engine()
        tests = changes(old_table, new_table, engine is not None and engine == after.engine())
        old, new, has_tests = _as_tested(old, old_table), _as_tested(new, new_table), True
    if old == new:
        return
    yield f"### {_text(after.folder.name)}"
    if has_tests:
        yield from _verdicts(tests)
    else:
        yield f"Nothing could be tested, because one of the runs has no `{LEFT_OUT_FILE}`."
    incomparable = list(tests.key[tests.verdict == INCOMPARABLE])
    if incomparable:
        yield "**Not comparable, because the means cover other directions or languages:**"
        yield _untested(incomparable, old, new)
    tested = set(tests.key)
    others = [key for key in old | new if key not in tested and old.get(key) != new.get(key)]
    # A figure that is gone or new, or a changed name such as an encoder's, needs no test.
    replaced, untested = [], []
    for key in others:
        if isinstance(old.get(key), float | int) and isinstance(new.get(key), float | int):
            untested.append(key)
        else:
            replaced.append(key)
    if replaced:
        yield "**Added, removed or replaced:**"
        yield _untested(replaced, old, new)
    unclear = tests[(tests.verdict == UNCLEAR) & (tests.change != 0)]
    if len(unclear):
        yield _folded(f"Changes that may be chance: {len(unclear)}", _tested(unclear))
    if untested:
        yield _folded(f"Changes without a test: {len(untested)}", _untested(untested, old, new))


def _as_tested(figures: Figures, table: pd.DataFrame) -> Figures:
    """Give the tested figures all their digits, and drop those that only restate them."""
    kept = {key: value for key, value in figures.items() if not key.startswith(_SUMMARIES)}
    return kept | dict(zip(table.key, table.value, strict=True))


def _verdicts(tests: pd.DataFrame) -> Iterator[str]:
    """List the significant changes, apart by whether their test covers the training seeds."""
    total = (tests.verdict != INCOMPARABLE).sum()
    covered, uncovered = tests[tests.verdict == BEYOND_NOISE], tests[tests.verdict == THESE_RUNS]
    if len(covered):
        yield f"**Changed beyond noise: {len(covered)} of {total} figures.**"
        yield _tested(covered)
    if len(uncovered):
        yield f"**Changed {TWO_RUNS}: {len(uncovered)} of {total} figures.**"
        yield (
            "These rest on a model that each run trained once, so another seed alone could change "
            "them as much."
        )
        yield _tested(uncovered)
    if total and covered.empty and uncovered.empty:
        yield f"None of the {total} figures that can be compared shows a clear change."


def _tested(rows: pd.DataFrame) -> str:
    rows = rows.sort_values("p_adjusted", kind="stable")
    cells = []
    for row in rows.itertuples():
        interval = ""
        if pd.notna(row.change_low):
            interval = f"{row.change_low:+z.1f} to {row.change_high:+z.1f}"
        figures = [f"{row.before:z.1f}", f"{row.after:z.1f}", f"{row.change:+z.1f}"]
        cells.append([_text(row.key), *figures, interval])
    return _table(["Figure", "Before", "After", "Change", "95% interval"], cells)


def _untested(keys: list[str], old: Figures, new: Figures) -> str:
    def cell(value: object) -> str:
        if value is None:
            return "absent"
        return f"{value:z.1f}" if isinstance(value, float) else _text(value)

    return _table(
        ["Figure", "Before", "After"],
        [[_text(key), cell(old.get(key)), cell(new.get(key))] for key in keys],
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
