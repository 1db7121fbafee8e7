"""Writes a grid as a LaTeX `tabular` for the booktabs package, escaping every cell as text."""

from pivotlab.report.grids import Cell, Grid

_ESCAPES = str.maketrans(
    {mark: f"\\{mark}" for mark in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "[": "{[}",  # at the start of a row, [ and * would be read as options of \\
        "*": "{*}",
        "→": r"$\rightarrow$",
        "±": r"$\pm$",
        "²": r"\textsuperscript{2}",
    }
)


def escape(text: str) -> str:
    return " ".join(text.split()).translate(_ESCAPES).replace("--", "-{}-")


def tabular(grid: Grid) -> str:
    def cell(x: Cell, number: bool) -> str:
        def text(words: str) -> str:
            return escape(words).replace("-", "$-$") if number else escape(words)

        return text(x.text) + (rf" {{\scriptsize ({text(x.interval)})}}" if x.interval else "")

    numbers = [number for _, number in grid.columns]
    groups = [rf"\multicolumn{{{span}}}{{c}}{{{escape(name)}}}" for name, span in grid.groups]
    head = [*filter(None, [groups]), [escape(name) for name, _ in grid.columns]]
    body = [list(map(cell, row, numbers)) for row in grid.rows]
    lines = [
        r"% \usepackage{booktabs}",
        rf"\begin{{tabular}}{{{''.join('r' if number else 'l' for number in numbers)}}}",
        r"\toprule",
        *(" & ".join(row) + r" \\" for row in head),
        r"\midrule",
        *(" & ".join(row) + r" \\" for row in body),
        r"\bottomrule",
        r"\end{tabular}",
    ]
    return "\n".join(lines) + "\n"
