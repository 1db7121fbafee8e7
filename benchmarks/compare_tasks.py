"""The tasks on which `pivotlab compare` is set beside a script, each in several random draws.

A draw has English training examples, a small labelled test set and unlabelled text in each target
language, and fresh examples that are used only to judge. The fresh ones are the same in all draws.
"""

import random
from collections.abc import Callable, Sequence
from functools import partial

import pandas as pd
from harness import flores

from pivotlab.classification.data.benchmarks.labelled import massive, sib200
from pivotlab.classification.data.examples import Example
from pivotlab.core.sampling import evenly_spaced

Parts = dict[str, pd.DataFrame]  # train, test, unlabelled and fresh

LANGUAGES = ("de", "hi", "kn", "am")  # MiniLM was not trained on the last two
TEST, UNLABELLED, FRESH = 140, 500, 500  # examples in each language
_POOL = 800  # of MASSIVE's dev rows, from which the test and unlabelled ones are drawn


def table(by_language: dict[str, Sequence[Example]]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "id": example.id,
            **dict(zip(["text", "second"], example.texts, strict=False)),
            "label": example.label,
            "language": language,
        }
        for language, examples in by_language.items()
        for example in examples
    )


def from_massive(size: int | None, draw: int, languages: Sequence[str] = LANGUAGES) -> Parts:
    """Each language gets other unlabelled requests, as users' languages would."""
    rng, train = random.Random(draw), massive("train", "en")
    tested = rng.sample(range(_POOL), TEST)
    others = sorted(set(range(_POOL)) - set(tested))
    test, unlabelled, fresh = {}, {}, {}
    for language in languages:
        pool = evenly_spaced(massive("dev", language), _POOL)
        test[language] = [pool[place] for place in tested]
        unlabelled[language] = [pool[place] for place in rng.sample(others, UNLABELLED)]
        fresh[language] = evenly_spaced(massive("test", language), FRESH)
    return {
        "train": table({"en": rng.sample(train, size) if size else train}),
        "test": table(test),
        "unlabelled": table(unlabelled),
        "fresh": table(fresh),
    }


def from_sib200(draw: int) -> Parts:
    """A draw has 600 of the 701 training rows. The unlabelled text is FLORES's that SIB lacks."""
    rng, lines = random.Random(draw), flores()
    labelled = {row.texts[0] for part in ("train", "dev", "test") for row in sib200(part, "en")}
    free = [place for place, text in enumerate(lines["en"]) if text not in labelled][:300]
    unlabelled = {
        code: [Example(f"u{place}", (lines[code][place],), "") for place in rng.sample(free, 200)]
        for code in LANGUAGES
    }
    return {
        "train": table({"en": rng.sample(sib200("train", "en"), 600)}),
        "test": table({language: sib200("dev", language) for language in LANGUAGES}),
        "unlabelled": table(unlabelled),
        "fresh": table({language: sib200("test", language) for language in LANGUAGES}),
    }


def from_pairs(draw: int) -> Parts:
    """Pair MASSIVE's requests: are the two about the same scenario? Half of the pairs are."""

    def pairs(rows: pd.DataFrame) -> pd.DataFrame:
        rng, scenarios = random.Random(0), list(rows.label.str.partition("_")[0])
        seconds = []
        for place, scenario in enumerate(scenarios):
            wanted = [
                other
                for other in range(len(rows))
                if other != place and (scenarios[other] == scenario) == (place % 2 == 0)
            ]
            seconds.append(rng.choice(wanted or [place - 1]))
        same = [scenarios[second] == scenarios[place] for place, second in enumerate(seconds)]
        return rows.assign(
            second=rows.text.to_numpy()[seconds],
            label=["same" if is_same else "different" for is_same in same],
        )

    return {
        name: pd.concat(pairs(of_language) for _, of_language in rows.groupby("language"))
        for name, rows in from_massive(1500, draw).items()
    }


TASKS: dict[str, Callable[[int], Parts]] = {
    "massive_300": partial(from_massive, 300),
    "massive_1500": partial(from_massive, 1500),
    "pairs": from_pairs,
    "sib200": from_sib200,
    "massive_all": partial(from_massive, None),
    # For Apertium, which has these two languages.
    "massive_1500_es_ca": partial(from_massive, 1500, languages=("es", "ca")),
}
