"""The few kinds of Markdown that `pivotlab diff` writes."""

import re


def table(header: list[str], rows: list[list[str]], text_columns: int = 1) -> str:
    """Lay out a table whose first columns hold text, and whose others are aligned right."""
    rule = ["---"] * text_columns + ["---:"] * (len(header) - text_columns)
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *rows))


def folded(title: str, body: str) -> str:
    return f"<details><summary>{title}</summary>\n\n{body}\n\n</details>"


def code(value: object) -> str:
    """Put a user's text into a code span, where it is no markup, link or mention."""
    text = " ".join(str(value).split()).replace("|", r"\|")
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"
