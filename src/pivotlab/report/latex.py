"""Typesetting a table in LaTeX so that it fits the page of an article, with booktabs alone.

A table that fits as it is becomes one plain `tabular`. A wider one is set in `\\footnotesize`, with
its intervals under its figures and its long texts on several lines. If it is still too wide, it is
divided into parts that each repeat the names of the rows. It is never scaled.

Widths are estimated in ems of Computer Modern, which is wider than Times.
"""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import groupby

# The text of an A4 article holds this much, whether its type is 10, 11 or 12 points.
_PLAIN_WIDTH, _PLAIN_LINES = 31.0, 38  # in type of the normal size, after a paragraph's indent
_WIDTH, _LINES = 38.5, 44  # in \footnotesize
_PLAIN_GAP, _GAP = 1.2, 0.72  # the space around a column
_SMALL = 0.95  # \scriptsize is at most this share of the type around it
_BOLD = 1.16
_WIDEST, _NARROWEST = 30, 8  # the widths at which a long text may be wrapped
_ALL_NAMES = 24  # the most that the names of the rows may take together

_WIDTHS = {
    character: width
    for characters, width in {
        " ": 0.34,
        ".,:;!'’|[]il": 0.28,
        "-fj": 0.34,
        "()rstI": 0.4,
        "cez": 0.45,
        "0123456789ago*/$?": 0.5,
        "bdhknpquvxyJS_": 0.56,
        "ABCDEFGHKLNOPQRTUVXYZ+−±<>&w": 0.78,
        "m%#@": 0.84,
    }.items()
    for character in characters
}
_OTHER_WIDTH = 1.03
_BREAK = re.compile(r"(?<= )|(?<=[/_-])(?! )|(?<=\w)(?=[+@]\w)")  # where a line may end
_ESCAPES = str.maketrans(
    {
        **{mark: f"\\{mark}" for mark in "&%$#_{}"},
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
        "−": "$-$",
        "²": r"\textsuperscript{2}",
    }
)
_COMPACT = [
    r"\begingroup\footnotesize\setlength{\tabcolsep}{3pt}",
    r"\def\stacked#1#2#3{\begin{tabular}[#1]{@{}#2@{}}#3\end{tabular}}% a cell of several lines",
]


@dataclass(frozen=True)
class Entry:
    text: str
    small_print: str = ""
    bold: bool = False


@dataclass(frozen=True)
class Column:
    group: str  # its title in the upper header row
    title: str
    entries: Sequence[Entry]
    is_number: bool
    is_name: bool  # whether it helps to name the rows, so that every part needs it
    width: float = 0  # at which its texts are wrapped

    @property
    def alignment(self) -> str:
        return "r" if self.is_number else "l"


def escape(text: str) -> str:
    """Make LaTeX print a text as it is, on one line."""
    return " ".join(text.split()).translate(_ESCAPES).replace("--", "-{}-")


def typeset(columns: Sequence[Column]) -> str:
    """Return the LaTeX of a table."""
    lines = [r"% \usepackage{booktabs}"]
    if _fits_as_it_is(columns):
        lines += _plain(columns)
    else:
        tabulars = [tabular for part in _parts(columns) for tabular in _compact(part)]
        lines += _COMPACT
        for place, tabular in enumerate(tabulars):
            lines += [r"\par\medskip\noindent" if place else r"\noindent", *tabular]
        lines[-1] += r"\endgroup"
    return "\n".join(lines) + "\n"


@cache
def _width(text: str) -> float:
    letters = unicodedata.normalize("NFD", text)
    return sum(
        _WIDTHS.get(letter, _OTHER_WIDTH) for letter in letters if not unicodedata.combining(letter)
    )


def _text_width(entry: Entry) -> float:
    return _width(entry.text) * (_BOLD if entry.bold else 1)


def _groups(columns: Sequence[Column]) -> list[list[Column]]:
    """Return the runs of columns that share a title in the upper header row."""
    return [list(run) for _, run in groupby(columns, lambda column: column.group)]


def _text(text: str, bold: bool) -> str:
    return rf"\textbf{{{escape(text)}}}" if bold else escape(text)


def _tabular(
    columns: Sequence[Column], group_titles: list[str], titles: list[str], rows: list[list[str]]
) -> list[str]:
    """Return the lines of one `tabular`, from cells that are LaTeX already."""
    lines = [
        rf"\begin{{tabular}}{{{''.join(column.alignment for column in columns)}}}",
        r"\toprule",
    ]
    if any(column.group for column in columns):
        spans, rules, first = [], [], 1
        for group, title in zip(_groups(columns), group_titles, strict=True):
            spans.append(rf"\multicolumn{{{len(group)}}}{{c}}{{{title}}}")
            if title:
                rules.append(rf"\cmidrule(lr){{{first}-{first + len(group) - 1}}}")
            first += len(group)
        lines += [" & ".join(spans) + r" \\", " ".join(rules)]
    lines += [" & ".join(titles) + r" \\", r"\midrule"]
    lines += [" & ".join(row) + r" \\" for row in rows]
    return [*lines, r"\bottomrule", r"\end{tabular}"]


def _fits_as_it_is(columns: Sequence[Column]) -> bool:
    total = 0.0
    for group in _groups(columns):
        width = 0.0
        for column in group:
            widths = [_width(column.title)]
            for entry in column.entries:
                beside = _SMALL * _width(f" ({entry.small_print})") if entry.small_print else 0
                widths.append(_text_width(entry) + beside)
            width += max(widths) + _PLAIN_GAP
        total += max(width, _width(group[0].group) + _PLAIN_GAP)
    return total <= _PLAIN_WIDTH and all(len(one.entries) <= _PLAIN_LINES for one in columns)


def _plain(columns: Sequence[Column]) -> list[str]:
    def cell(entry: Entry) -> str:
        beside = rf" {{\scriptsize ({escape(entry.small_print)})}}" if entry.small_print else ""
        return _text(entry.text, entry.bold) + beside

    rows = zip(*(column.entries for column in columns), strict=True)
    return _tabular(
        columns,
        [escape(group[0].group) for group in _groups(columns)],
        [escape(column.title) for column in columns],
        [list(map(cell, row)) for row in rows],
    )


def _parts(columns: Sequence[Column]) -> list[list[Column]]:
    """Divide the columns into the fewest parts that fit, and wrap no more text than that needs."""
    needs = [_needed_width(column) for column in columns]
    names = [need for need, column in zip(needs, columns, strict=True) if column.is_name]
    name_limit = _WIDEST
    while sum(min(need, name_limit) + _GAP for need in names) > _ALL_NAMES and name_limit > 1:
        name_limit -= 1

    least = [_least_width(column, need) for column, need in zip(columns, needs, strict=True)]

    def wrapped_at(limit: int) -> list[Column]:
        wrapped = []
        for column, need, floor in zip(columns, needs, least, strict=True):
            width = max(floor, min(need, limit))
            wrapped.append(
                replace(column, width=min(width, name_limit) if column.is_name else width)
            )
        return wrapped

    room = _WIDTH
    options = [wrapped_at(limit) for limit in range(_WIDEST, 0, -1)]
    fitting = [one for one in options if max(map(_total, _divided(one, room))) <= room]
    chosen = min(fitting or options[-1:], key=lambda option: len(_divided(option, room)))
    parts = _divided(chosen, room)
    # Even out the parts, so that the last is not left with a single column.
    while len(parts) > 1 and room > _WIDTH / 2:
        room -= 1
        narrower = _divided(chosen, room)
        if len(narrower) > len(parts):
            break
        parts = narrower
    return parts


def _needed_width(column: Column) -> float:
    """Return the width in which no entry is wrapped, and no word of a title is broken."""
    widths = [_longest_word(column.title), _longest_word(column.group)]
    for entry in column.entries:
        widths += [_text_width(entry), _SMALL * _width(entry.small_print)]
    return max(widths)


def _least_width(column: Column, need: float) -> float:
    """Return how narrow a column may be made: a short text may take two lines, a number one."""
    if column.is_number:
        return min(need, _NARROWEST)
    texts = {column.title, *(entry.text for entry in column.entries)}
    words = max(map(_longest_word, texts))
    return min(need, _NARROWEST, max(words, 0.6 * need))


def _longest_word(text: str) -> float:
    return max(_width(word.strip()) for word in _BREAK.split(text))


def _total(columns: Sequence[Column]) -> float:
    return sum(column.width + _GAP for column in columns)


def _divided(columns: Sequence[Column], room: float) -> list[list[Column]]:
    """Fill parts of the width `room` in turn. A group stays whole if a page is wide enough."""
    names = [column for column in columns if column.is_name]
    units = []
    for group in _groups([column for column in columns if not column.is_name]):
        is_whole = group[0].group and _total(names + group) <= _WIDTH
        units += [group] if is_whole else [[column] for column in group]
    parts: list[list[Column]] = [[]]
    for unit in units:
        if parts[-1] and _total(names + parts[-1] + unit) > room:
            parts.append([])
        parts[-1] += unit
    return [
        [one for one in columns if one.is_name or any(one is other for other in part)]
        for part in parts
    ]


def _wrap(text: str, width: float) -> list[str]:
    """Break a text into lines at spaces, hyphens and slashes or, failing that, anywhere."""
    text, width = " ".join(text.split()), width + 0.01
    if _width(text) <= width:
        return [text] if text else []
    lines = [""]
    for piece in _BREAK.split(text):
        for unit in [piece] if _width(piece.strip()) <= width else list(piece):
            if lines[-1] and _width((lines[-1] + unit).strip()) > width:
                lines.append("")
            lines[-1] += unit
    return [line.strip() for line in lines]


def _stacked(lines: list[str], anchor: str, alignment: str) -> str:
    if len(lines) < 2:
        return "".join(lines)
    return rf"\stacked{{{anchor}}}{{{alignment}}}{{" + r" \\ ".join(lines) + "}"


def _compact(columns: Sequence[Column]) -> list[list[str]]:
    """Return one part as a `tabular` for each page, since a `tabular` cannot cross pages."""

    def heading(text: str, width: float) -> list[str]:
        return [escape(line) for line in _wrap(text, width)]

    def lines_of(entry: Entry, width: float) -> list[str]:
        text = _wrap(entry.text, width / (_BOLD if entry.bold else 1))
        small = _wrap(entry.small_print, width / _SMALL)
        return [_text(line, entry.bold) for line in text] + [
            rf"{{\scriptsize {escape(line)}}}" for line in small
        ]

    groups = [heading(group[0].group, _total(group) - _GAP) for group in _groups(columns)]
    titles = [heading(column.title, column.width) for column in columns]
    room = _LINES - max(map(len, groups)) - max(map(len, titles))
    pages: list[list[list[str]]] = [[]]
    used = 0
    for entries in zip(*(column.entries for column in columns), strict=True):
        cells = [lines_of(entry, one.width) for entry, one in zip(entries, columns, strict=True)]
        height = max(1, *map(len, cells))
        if pages[-1] and used + height > room:
            pages.append([])
            used = 0
        used += height
        pages[-1].append(
            [_stacked(cell, "t", one.alignment) for cell, one in zip(cells, columns, strict=True)]
        )
    group_titles = [_stacked(lines, "b", "c") for lines in groups]
    head = [_stacked(lines, "b", one.alignment) for lines, one in zip(titles, columns, strict=True)]
    return [_tabular(columns, group_titles, head, rows) for rows in pages]
