"""Grouping labelled rows by language. Regions, as in pt-BR and pt-PT, make groups of their own."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from pivotlab.classification.data.user.examples import Labelled
from pivotlab.core.errors import PivotlabError
from pivotlab.core.varieties import find_group, group_names, without_region


def selected(rows: list[Labelled], wanted: Sequence[str], title: str) -> list[Labelled]:
    """Keep the rows in the `wanted` languages, if any are named. `pt` merges pt-BR and pt-PT."""
    if not wanted:
        return rows
    present = list(dict.fromkeys(row.language for row in rows))
    asked = [x if x in present else without_region(x) for x in wanted]
    names = {tag: name for tag in present if (name := find_group(tag, asked)) in asked}
    if lacking := [code for code in asked if code not in names.values()]:
        raise PivotlabError(f"{title} has no example in {lacking[0]}, only in {', '.join(present)}")
    return _renamed([row for row in rows if row.language in names], names)


def grouped(rows: list[Labelled], source: str, trained: Collection[str]) -> list[Labelled]:
    """Name the test rows' groups. The varieties of `source` that were `trained` on are `source`."""
    names = group_names({row.language for row in rows})
    own = {tag: source for tag in set(trained) if without_region(tag) == source}
    return _renamed(rows, names | own)


def in_groups(rows: list[Labelled], groups: Collection[str], source: str = "") -> list[Labelled]:
    """Put other rows into the test set's groups, but all varieties of `source` into `source`."""
    tags = {row.language for row in rows}
    names = {x: source if without_region(x) == source else find_group(x, groups) for x in tags}
    return _renamed(rows, names)


def _renamed(rows: list[Labelled], names: Mapping[str, str]) -> list[Labelled]:
    """Rename the rows' languages. Where two become one, the rows are counted anew."""
    parts, seen = Counter(names[tag] for tag in {row.language for row in rows}), Counter[str]()
    found = []
    for row in rows:
        name = names[row.language]
        position = seen[name] if parts[name] > 1 else row.position
        found.append(replace(row, language=name, position=position))
        seen[name] += 1
    return found
