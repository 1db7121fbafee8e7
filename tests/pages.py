"""Checks that hold for every report's page."""

import csv
import re
from html import unescape
from pathlib import Path
from urllib.parse import unquote


def opening(folder):
    """Return the findings that open a page, once all its links are seen to lead somewhere."""
    page = Path(folder, "index.html").read_text()
    for address in map(unescape, re.findall(r'<a href="([^"]*)"', page)):
        found = f'id="{address[1:]}"' in page or Path(folder, unquote(address)).is_file()
        assert found, address
    assert page.count(">LaTeX</a>") == page.count("<thead>")
    assert page.count(">SVG</a>") == page.count("<figure>")
    assert_each_csv_holds_its_table(folder, page)
    listed = page.partition('<ol id="findings">')[2].partition("</ol>")[0]
    return [unescape(text) for text in re.findall("<li>(.*) <a ", listed)]


def assert_each_csv_holds_its_table(folder, page):
    """Compare the numbers of each row on the page, in their order, with those in the linked CSV."""

    def numbers(cells):
        return re.findall(r"[-+]?\d+(?:\.\d+)?", " ".join(cells).replace(",", ""))

    tables = re.findall(r'<tbody>(.*?)</tbody>.*?<a href="([^"]*)">CSV</a>', page, re.DOTALL)
    assert len(tables) == page.count("<thead>")
    for body, address in tables:
        shown = [re.split("<[^>]*>", row) for row in re.findall("<tr.*?</tr>", body, re.DOTALL)]
        with Path(folder, unquote(unescape(address))).open(newline="") as file:
            _, *rows = csv.reader(file)
        assert list(map(numbers, rows)) == [numbers(map(unescape, row)) for row in shown], address
