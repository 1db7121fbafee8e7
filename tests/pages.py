"""Checks that hold for every report's page: its links, its CSV files and its verdicts."""

import csv
import re
from functools import cache
from html import unescape
from pathlib import Path
from urllib.parse import unquote

from pivotlab.core.cells import unshielded
from pivotlab.core.tables import read_table
from pivotlab.report.wording import label

# All words by which a finding may give a verdict, and the stored verdicts that each may stand for.
# Earlier patterns are taken out of a text before later ones are looked for.
VERDICT_WORDS = {
    r"is not shown to": {"not shown"},
    r"None of .* is a clear loss": {"cannot tell", "negative"},
    r"may be chance|cannot tell|too close to .*? to tell": {"cannot tell"},
    r"is more than chance": {"better", "worse", "positive", "negative"},
    r"is clearly lost": {"positive"},
    r"It beats": {"worse"},  # the stored verdict is on the other method
    r"it loses to": {"better"},
    r"(is|are) better than|beats": {"better"},
    r"(is|are) worse than": {"worse"},
    r"shows \d": {"shown"},
    r"contradicts \d": {"contradicted"},
    r"does not test \d": {"not run"},
    # Words that sound like a verdict, and that no stored one justifies.
    r"\b(chance|clear(ly)?|best|better|worse|significant(ly)?|loses|wins)\b": set(),
}
VERDICTS = set().union(*VERDICT_WORDS.values()) | {"first", "ahead"}


def opening(folder):
    """Return the findings that open a page, once the page has passed all the checks here."""
    page = Path(folder, "index.html").read_text()
    for address in map(unescape, re.findall(r'<a href="([^"]*)"', page)):
        found = f'id="{address[1:]}"' in page or Path(folder, unquote(address)).is_file()
        assert found, address
    assert page.count(">LaTeX</a>") == page.count("<thead>")
    assert page.count(">SVG</a>") == page.count("<figure>")
    assert_each_csv_holds_its_table(folder, page)
    assert_each_verdict_is_its_tables(folder, page)
    listed = page.partition('<ol id="findings">')[2].partition("</ol>")[0]
    return [as_text(item) for item in re.findall("<li>(.*) <a ", listed)]


def as_text(html):
    return unescape(re.sub("<[^>]*>", "", html))


def assert_each_csv_holds_its_table(folder, page):
    """Compare every row on the page, word for word, with the same row of the linked CSV."""

    def words(cells):
        found = " ".join(cells).replace(",", "").split()
        return [word for word in found if word not in ("to", "±")]  # these only join two numbers

    def read(address):
        with Path(folder, unquote(unescape(address))).open(newline="") as file:
            return [list(map(unshielded, row)) for row in csv.reader(file)]

    link = r'<a href="([^"]*)">CSV</a>'
    tables = re.findall(rf"<thead>(.*?)</thead>\s*<tbody>(.*?)</tbody>.*?{link}", page, re.DOTALL)
    assert len(tables) == page.count("<thead>")
    for head, body, address in tables:
        header, *rows = read(address)
        shown = [re.split("<[^>]*>", row) for row in re.findall("<tr.*?</tr>", body, re.DOTALL)]
        assert list(map(words, rows)) == [words(map(unescape, row)) for row in shown], address
        for title in map(unescape, re.findall("<th[^>]*>([^<]*)</th>", head)):
            assert any(title in name for name in header), (address, title)
        for place, name in enumerate(header):
            if name.endswith((" low", " high")) and name.rpartition(" ")[0] in header:
                assert all(re.fullmatch(r"([-+]?([\d.]+|inf))?", row[place]) for row in rows), name

    # The only other link stands above the sentences that changed most.
    others = set(re.findall(link, page)) - {address for _, _, address in tables}
    assert others <= {"tables/sentences.csv"}
    for address in others:
        stored = read_table(Path(folder, address))
        quoted = re.findall(r'<b>([-+][\d.]+)</b> <span class="remark">.*?, line (\d+)<', page)
        assert quoted == [(f"{row.difference:+.1f}", str(row.line)) for row in stored.itertuples()]


def assert_each_verdict_is_its_tables(folder, page):
    """Check each verdict in the findings and in the tables against the stored cell that it cites.

    Words that sound like a verdict and cite no cell fail too.
    """

    @cache
    def table(name):
        return read_table(Path(folder, "tables", f"{name}.csv"))

    def stored(citation):
        name, place, column = citation.split("/")
        row = table(name).iloc[int(place)]
        return name, row, row[column]

    span = r'<span data-verdicts="([^"]*)">(.*?)</span>'
    lists = re.findall(r'<[ou]l id="(?:all-)?findings">(.*?)</[ou]l>', page, re.DOTALL)
    for item in re.findall("<li>(.*?)</li>", "".join(lists), re.DOTALL):
        assert verdicts_worded(as_text(re.sub(span, "", item))) == [], f"cites no table: {item}"
        for citations, text in re.findall(span, item):
            (allowed,) = verdicts_worded(as_text(text))
            for name, row, verdict in map(stored, citations.split()):
                assert verdict in allowed, (text, name, verdict)
                assert_is_about(name, row, as_text(item), len(citations.split()))

    cell = "<td([^>]*)>(?:<b>)?([^<]*)(?:</b>)?(?:<small>([^<]*))?"
    for line in re.findall("<tr.*?</tr>", page, re.DOTALL):
        for attributes, content, note in re.findall(cell, line):
            text, cited = unescape(content), re.search('data-verdicts="([^"]*)"', attributes)
            if not cited:
                assert text not in VERDICTS, f"cites no table: {line}"
                assert note not in ("best", "tied"), f"cites no table: {line}"
                assert not re.fullmatch(r"[-+\d.]+\*", text), f"cites no table: {line}"
                continue
            name, row, verdict = stored(cited[1])
            if name == "by_language":
                assert (text, note) == (f"{row.accuracy:.1f}", verdict), line
                assert f">{row.method}<" in unescape(line), line
                continue
            if name.startswith("gap"):
                source = cited[1].rpartition("/")[2].removesuffix("_verdict")
                assert verdict == "positive", line
                assert abs(float(text) - row[source]) <= 0.5, line
            elif 'class="n"' in attributes:
                assert text.endswith("*") == (verdict != "cannot tell"), line
                assert text.rstrip("*") == f"{row.difference:+z.1f}", line
            elif name.endswith("claims") and isinstance(row.scope, str):
                assert text == f"{verdict} {row.scope}", line
            else:
                assert text == verdict, line
            for key in ("claim", "system", "method", "language"):
                if isinstance(row.get(key), str):
                    assert f">{row[key]}<" in unescape(line), line


def verdicts_worded(text):
    """For each kind of verdict in a text, return the stored verdicts that it may stand for."""
    found = []
    for pattern, allowed in VERDICT_WORDS.items():
        text, count = re.subn(pattern, "", text)
        if count:
            found.append(allowed)
    return found


def assert_is_about(name, row, text, rows_cited):
    """Check that a finding cites the row that it speaks of, by that row's figure or subject."""
    figure = next((key for key in ("total", "pearson", "difference") if key in row), None)
    if name.endswith("correlations"):
        assert label(row.feature) in text, text
    if name in ("ranking", "differences"):
        assert row.method in text, text
    is_quoted = re.search("which (may be|is more than) chance|costs a classifier", text)
    if figure and is_quoted and (rows_cited == 1 or figure == "total"):
        spellings = [f"{abs(row[figure]):,.{digits}f}" for digits in (0, 1, 2)]
        named = name == "differences" and row.verdict == "cannot tell"
        named = named and f"from {row.baseline_method}" in text
        assert named or any(re.search(rf"(?<![\d.]){x}(?!\.?\d)", text) for x in spellings), text
