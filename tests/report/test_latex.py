"""The exported LaTeX tables, as pdflatex sets them in an A4 article with booktabs alone."""

import re
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest

from pivotlab.report.grids import Cell, Grid, as_latex, folded, plain
from pivotlab.report.latex import escape

needs_latex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex and booktabs")


def wide_table():
    """Return 70 systems in 12 languages, with intervals. No two of its figures are the same."""
    keys = [(f"team-{n}/model_{n}", f"l{code}") for n in range(70) for code in range(12)]
    table = pd.DataFrame(keys, columns=["system", "language"]).assign(mean=np.arange(840) / 10)
    table = table.assign(mean_low=table["mean"] - 2, mean_high=table["mean"] + 2, n=7)
    return folded(table, ["system"], "language", ["mean", "n"])


def awkward_tables():
    texts = [r"\input{x} 5% & $_#^~<|>", "[a]", "*é", "W" * 90, "[a] * " * 40, "a_b" * 30]
    names = plain(pd.DataFrame({"system": texts, "mean": -1.5}))
    titles = [("name", False), *((text, True) for text in texts)]
    bold = [Cell("x", note="a long note " * 20), *(Cell("-1,000.5", strong=True) for _ in texts)]
    groups = [("", 1), ("a long title of a group " * 4, 2), ("M" * 60, 4)]
    return [names, Grid(groups, titles, [bold]), wide_table(), Grid([], [("empty", True)], [])]


def compile_tables(folder, tables, points, around="{}"):
    """Return pdflatex's complaints of overfull boxes, each after the number of its table."""
    lines = [rf"\documentclass[a4paper,{points}pt]{{article}}\usepackage{{booktabs}}"]
    lines.append(r"\begin{document}")
    for number, table in enumerate(tables):
        (folder / f"t{number}.tex").write_text(table)
        lines.append(around.replace("{}", rf"\input{{t{number}}}") + r"\clearpage")
    (folder / "all.tex").write_text("\n".join([*lines, r"\end{document}"]))
    command = ["pdflatex", "-halt-on-error", "-no-shell-escape", "-interaction=nonstopmode", "all"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-1000:]
    return re.findall(r"(t\d+)\.tex(?:(?!\.tex).)*?(Overfull [^\n]*)", done.stdout, re.DOTALL)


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


def test_a_divided_table_has_each_figure_once_in_its_row_and_under_its_group():
    found = []
    for part in as_latex(wide_table()).split(r"\toprule")[1:]:
        head, _, body = part.partition(r"\midrule")
        languages = re.findall(r"\{l(\d+)\}", head)
        for system, cells in re.findall(r"^team-(\d+)(.*)", body, re.MULTILINE):
            means = re.findall(r"\{r\}\{([\d.]+) ", cells)
            for language, mean in zip(languages, means, strict=True):
                assert float(mean) == (12 * int(system) + int(language)) / 10
            found += means
    assert len(found) == len(set(found)) == 840


@needs_latex
@pytest.mark.parametrize("points", [10, 11, 12])
def test_every_table_fits_the_page_without_being_scaled(demo_report, tmp_path, points):
    tables = [path.read_text() for path in sorted(demo_report.glob("latex/*.tex"))]
    assert len(tables) > 50
    tables += map(as_latex, awkward_tables())
    assert compile_tables(tmp_path, tables, points) == []
    assert not re.search(r"\\(tiny|fontsize|resizebox|scalebox)", "".join(tables))


@needs_latex
def test_a_table_that_is_too_wide_would_be_noticed(tmp_path):
    assert compile_tables(tmp_path, [r"\begin{tabular}{l}" + "word " * 30 + r"\end{tabular}"], 10)


@needs_latex
def test_a_table_may_stand_in_a_float(tmp_path):
    around = r"\begin{table}\centering {}\caption{A}\end{table}"
    assert compile_tables(tmp_path, map(as_latex, awkward_tables()[:2]), 10, around) == []
