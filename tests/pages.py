"""Checks that hold for every report's page."""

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
    listed = page.partition('<ol id="findings">')[2].partition("</ol>")[0]
    return [unescape(text) for text in re.findall("<li>(.*) <a ", listed)]
