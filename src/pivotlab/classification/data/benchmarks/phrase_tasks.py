"""The demo's three tasks, made of CLDR phrases. Every language has the same examples."""

import random
from dataclasses import dataclass

from pivotlab.classification.data.examples import Example
from pivotlab.core.languages import ENGLISH
from pivotlab.translation.corpus.sources.phrases import (
    CONTINENT_OF,
    KEYS,
    SPOKEN_IN,
    Item,
    draw_item,
    render,
)

_SIZES = {"test": 500, "dev": 500, "train": 2000}


@dataclass(frozen=True)
class _Puzzle:
    texts: tuple[tuple[Item, ...], ...]
    label: str
    choices: tuple[Item, ...] = ()


def _country_and_noise(rng: random.Random) -> tuple[str, tuple[Item, ...]]:
    items = [draw_item(rng, "country"), draw_item(rng, rng.choice(["amount", "offset", "date"]))]
    return items[0][1], tuple(rng.sample(items, 2))


def continent(rng: random.Random) -> _Puzzle:
    """Draw a single-text example: on which continent is the country in "3 weeks ago and Kenya"?"""
    country, text = _country_and_noise(rng)
    return _Puzzle((text,), CONTINENT_OF[country])


def mention(rng: random.Random) -> _Puzzle:
    """Draw a pair example: does "Peru and May 4" mention the country in the second text?"""
    country, text = _country_and_noise(rng)
    asked = rng.choice([country, rng.choice(KEYS["country"])])
    return _Puzzle((text, (("country", asked, 0),)), "yes" if asked == country else "no")


def spoken(rng: random.Random) -> _Puzzle:
    """Draw a multiple-choice example: which of two to four languages is the country's main one?"""
    country, text = _country_and_noise(rng)
    codes = rng.sample([x for x in KEYS["language"] if x != SPOKEN_IN[country]], rng.randint(1, 3))
    right = rng.randint(0, len(codes))
    codes.insert(right, SPOKEN_IN[country])
    return _Puzzle((text,), str(right), tuple(("language", code, 0) for code in codes))


PUZZLES = {draw.__name__: draw for draw in (continent, mention, spoken)}


def read_official(task: str, split: str, language: str) -> list[Example]:
    """Return a split's official translation, which is CLDR's own wording and so has no errors."""
    return read_phrases(task, split, language if split == "train" else ENGLISH)


def read_phrases(task: str, split: str, language: str) -> list[Example]:
    """Generate a split of a task. No example's texts occur twice, within or across splits."""
    rng = random.Random(task)
    puzzles: dict[object, _Puzzle] = {}
    while len(puzzles) < sum(_SIZES.values()):
        puzzle = PUZZLES[task](rng)
        puzzles.setdefault(puzzle.texts, puzzle)
    splits = [name for name, size in _SIZES.items() for _ in range(size)]
    return [
        Example(
            str(number),
            tuple(render(text, language) for text in puzzle.texts),
            puzzle.label,
            tuple(render([choice], language) for choice in puzzle.choices),
        )
        for number, puzzle in enumerate(puzzles.values())
        if splits[number] == split
    ]
