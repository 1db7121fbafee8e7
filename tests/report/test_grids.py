import shutil
import subprocess

import pandas as pd
import pytest

from pivotlab.report.grids import Cell, Grid, as_frame, as_latex, escape, folded, plain
from tests.conftest import ROOT


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("5% & $1_a #2", r"5\% \& \$1\_a \#2"),
        (r"\input{x}", r"\textbackslash{}input\{x\}"),
        ("^^5c~", r"\textasciicircum{}\textasciicircum{}5c\textasciitilde{}"),
        ("[a]\n\n--b", "{[}a] -{}-b"),
    ],
)
def test_text_stays_text(text, expected):
    assert escape(text) == expected


def test_a_table_has_its_intervals_and_empty_cells():
    rows = {"system": ["a_b", "c"], "mean": [-1.5, None]}
    table = pd.DataFrame(rows | {"mean_low": [-2.5, None], "mean_high": [0.5, None]})
    lines = as_latex(plain(table)).splitlines()
    assert lines[1] == r"\begin{tabular}{lr}"
    assert lines[5:7] == [r"a\_b & $-$1.5 {\scriptsize ($-$2.5 to 0.5)} \\", r"c &  \\"]


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex and booktabs")
def test_every_committed_table_and_a_users_text_compile(tmp_path):
    awkward = pd.DataFrame({"system": [r"\input{x} 5% & $_#^~<|>", "[a]", "*é"], "mean": -1.5})
    (tmp_path / "own.tex").write_text(as_latex(plain(awkward)))
    tables = [
        path.read_text() for path in [*ROOT.glob("reports/*/latex/*.tex"), tmp_path / "own.tex"]
    ]
    assert len(tables) > 20
    head = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
    (tmp_path / "all.tex").write_text("\n\n".join([head, *tables, r"\end{document}"]))
    command = ["pdflatex", "-halt-on-error", "-no-shell-escape", "-interaction=nonstopmode", "all"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-1000:]


def test_a_tables_csv_has_its_groups_intervals_and_plain_numbers():
    rows = [("a, b", "de", 1560, 1.25, 1.0, 2.0), ("a, b", "fr", 3, -4.0, None, None)]
    table = pd.DataFrame(rows, columns=["system", "language", "n", "mean", "mean_low", "mean_high"])
    found = as_frame(folded(table, ["system"], "language", ["n", "mean"]))
    assert found.iloc[0].tolist() == ["a, b", "1560", "1.2", "1.0", "2.0", "3", "-4.0"]
    assert list(found)[1:5] == ["de n", "de mean", "de mean low", "de mean high"]


def test_a_spread_and_a_note_are_not_taken_for_an_interval():
    cells = [Cell("shown", note="It is close to zero."), Cell("97.5", sd="0.3")]
    found = as_frame(Grid([], [("verdict", False), ("xnli", True)], [cells]))
    assert found.iloc[0].to_dict() == {
        "verdict": "shown",
        "verdict note": "It is close to zero.",
        "xnli": "97.5",
        "xnli sd": "0.3",
    }
