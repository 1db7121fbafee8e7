"""NLLB's scores on FLORES-200's devtest set, as Koishekenov et al. (2023) published them.

Their licence is CC BY-NC-SA, so a report holds what is computed from them, and never their rows.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import permutations
from pathlib import Path

import pandas as pd

from pivotlab.core.controls import COPY, UNRELATED, unrelated_lines
from pivotlab.core.files import read_lines
from pivotlab.core.languages import EC40, ENGLISH, LANGUAGES
from pivotlab.core.varieties import language_tag
from pivotlab.runtime.console import progress
from pivotlab.runtime.downloads import fetch, read_pins
from pivotlab.translation.corpus import testsets
from pivotlab.translation.scoring.hypotheses import parallel_sets
from pivotlab.translation.scoring.metrics.chrf import Chrf

# By FLORES-200's tag. NLLB's Serbian is Cyrillic, unlike EC40's, so its code keeps the script.
_CODES = {LANGUAGES[code].flores: language_tag(LANGUAGES[code].flores) for code in (ENGLISH, *EC40)}


def fetch_nllb_files(sizes: Sequence[str]) -> tuple[dict[str, Path], dict[str, Path]]:
    """Return the tables of scores by system, and the test set's files by language."""
    tables, texts = read_pins(__file__), read_pins(testsets.__file__)
    references = {}
    for code in (ENGLISH, *EC40):
        references[_CODES[LANGUAGES[code].flores]] = fetch(texts[f"flores/{code}/devtest"])
    return {f"NLLB {size}": fetch(tables[size]) for size in sizes}, references


def nllb_directions(sizes: Sequence[str]) -> pd.DataFrame:
    """Return spBLEU and chrF++ among EC40's languages and English, and the controls' chrF++.

    The controls get no spBLEU, because its subword model has no checksum to pin it by.
    """
    tables, references = fetch_nllb_files(sizes)
    parts = [_published(path).assign(system=system) for system, path in tables.items()]
    controls = pd.DataFrame(_controls(references), columns=["system", "src", "tgt", "chrf"])
    return pd.concat([*parts, controls], ignore_index=True)


def _controls(references: Mapping[str, Path]) -> Iterator[tuple[str, str, str, float]]:
    lines = {code: read_lines(path) for code, path in references.items()}
    sets = parallel_sets([references], permutations(references, 2), outputs=[])
    with progress("Scoring the controls", len(lines)) as bar:
        for target, own in lines.items():
            chrf = Chrf(own, target)
            for source in [code for code in lines if code != target]:
                unrelated = unrelated_lines(own, sets[source, target].rotation)
                yield COPY, source, target, chrf.score(lines[source])
                yield UNRELATED, source, target, chrf.score(unrelated)
            bar.update()


def _published(path: Path) -> pd.DataFrame:
    table = pd.read_csv(path, sep="\t")
    source, target = (table.direction.str.split("-").str[side].map(_CODES) for side in (0, 1))
    columns = {"src": source, "tgt": target, "spbleu": table["spBLEU"], "chrf": table["chrF++"]}
    return pd.DataFrame(columns).dropna(subset=["src", "tgt"])
