"""The features that might explain a zero-shot direction's score (Tan and Monz, section 5)."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import product
from typing import Literal

import numpy as np
import pandas as pd

from pivotlab.core.languages import ENGLISH, LANGUAGES, parse_tag
from pivotlab.core.sampling import temperature_shares
from pivotlab.core.varieties import any_language
from pivotlab.translation.analysis.training import Training, is_non_english
from pivotlab.translation.analysis.variation import beside, is_zero_shot
from pivotlab.translation.scoring.metrics.registry import OFF_TARGET

# The paper calls Kannada Indo-Aryan, and the scripts of Kannada and Gujarati Devanagari.
Labels = Literal["paper", "corrected"]

# Each feature, with the reason that is reported when its value is missing.
FEATURES = {
    "src_size": "no training size",
    "tgt_size": "no training size",
    "src_to_en": "no score into English",
    "en_to_tgt": "no score out of English",
    "overlap": "no vocabulary overlap",
    "same_family": "no family in the language table",
    "same_script": "no script in the language table",
}


@dataclass(frozen=True)
class Background:
    """What is known about the training data. Any field may be empty."""

    sizes: Mapping[str, float] = field(default_factory=dict)
    tiers: Mapping[str, str] = field(default_factory=dict)
    overlaps: Mapping[tuple[str, str], float] = field(default_factory=dict)
    too_small: Collection[str] = ()  # languages to leave out of the factor analysis
    seen_pairs: Mapping[str, Collection[tuple[str, str]]] = field(default_factory=dict)
    unseen_languages: Mapping[str, Collection[str]] = field(default_factory=dict)
    english_centric: Collection[str] = ()  # the systems trained only into and out of English
    scripts: Mapping[str, str] = field(default_factory=dict)  # where not the language table's

    def traits(self, language: str, labels: Labels) -> tuple[str, str]:
        """Return a language's family, and the script in which it was tested."""
        family, script = family_and_script(language, labels)
        return family, self.scripts.get(language, script)

    @property
    def training(self) -> Training:
        return Training.of(self.english_centric, self.seen_pairs)


@dataclass(frozen=True)
class Sample:
    """One system's zero-shot scores in one metric, with the features that can be used."""

    key: dict[str, str]  # system and metric
    table: pd.DataFrame
    features: list[str]
    omitted: dict[str, str]  # why each feature or set of directions was left out

    def having(self, *features: str) -> pd.DataFrame:
        """Return the directions for which these features are known."""
        return self.table.dropna(subset=list(features))


def sampled_sizes(pairs: Mapping[str, int], temperature: float) -> dict[str, float]:
    """Return how many pairs each language contributes to an epoch after temperature sampling."""
    total = sum(pairs.values())
    return {code: total * share for code, share in temperature_shares(pairs, temperature).items()}


def overlaps(pieces: pd.DataFrame, min_count: int) -> dict[tuple[str, str], float]:
    """Return |V_src ∩ V_tgt| / |V_tgt|, where V has the subwords with a count >= `min_count`."""
    from scipy.sparse import csr_array

    frequent = pieces[pieces["count"] >= min_count].drop_duplicates(["language", "piece"])
    rows, languages = pd.factorize(frequent.language)
    columns, subwords = pd.factorize(frequent.piece, use_na_sentinel=False)
    has = csr_array((np.ones(len(rows)), (rows, columns)), (len(languages), len(subwords)))
    shared = (has @ has.T).toarray()
    shares = shared / shared.diagonal()
    return dict(zip(product(languages, repeat=2), shares.ravel().tolist(), strict=True))


def family_and_script(language: str, labels: Labels) -> tuple[str, str]:
    """Return a language's family and script, each empty if the language table lacks it."""
    row = LANGUAGES.get(any_language(language))
    if row is None:
        return "", ""
    tag = parse_tag(language)
    script = tag.script if tag and tag.script else row.script  # sr_cyrl is not written as sr is
    if labels == "paper":
        return row.paper_family or row.family, row.paper_script or script
    return row.family, script


def samples(scores: pd.DataFrame, background: Background, labels: Labels) -> Iterator[Sample]:
    quality = scores[scores.metric != OFF_TARGET]
    for (system, metric), rows in quality.groupby(["system", "metric"], sort=False):
        key = {"system": system, "metric": metric}
        small = rows.src.isin(background.too_small) | rows.tgt.isin(background.too_small)
        usable = rows[is_non_english(rows) & ~small]  # the features need English as a third side
        zero_shot = usable[is_zero_shot(usable)]
        if usable.empty:
            reason = "no scored direction between other languages than English"
            yield Sample(key, usable, [], {"all": reason})
        elif zero_shot.empty:
            reason = "the system was trained on every direction without English"
            yield Sample(key, zero_shot, [], {"all": reason})
        else:
            yield _usable(key, _with_features(zero_shot, rows, background, labels))


def _with_features(
    table: pd.DataFrame, every: pd.DataFrame, background: Background, labels: Labels
) -> pd.DataFrame:
    traits = {
        code: background.traits(code, labels) for code in {*every.src.unique(), *every.tgt.unique()}
    }

    def same(trait: int) -> pd.Series:
        """Return 1 where both languages share a family (0) or script (1), and NaN if unknown."""
        known = {code: names[trait].casefold() for code, names in traits.items() if names[trait]}
        one, other = table.src.map(known), table.tgt.map(known)
        return (one == other).astype(float).where(one.notna() & other.notna())

    pairs = zip(table.src.tolist(), table.tgt.tolist(), strict=True)
    table = beside(table, "src_to_en", every[every.tgt == ENGLISH], ["src"])
    table = beside(table, "en_to_tgt", every[every.src == ENGLISH], ["tgt"])
    return table.assign(
        src_size=table.src.map(background.sizes),
        tgt_size=table.tgt.map(background.sizes),
        overlap=[background.overlaps.get(pair, np.nan) for pair in pairs],
        same_family=same(0),
        same_script=same(1),
        src_tier=table.src.map(background.tiers),
        tgt_tier=table.tgt.map(background.tiers),
    )


def _usable(key: dict[str, str], table: pd.DataFrame) -> Sample:
    """Keep features that vary and are known for at least half the rows."""
    omitted, features, total = {}, [], len(table)
    for name, lack in FEATURES.items():
        unknown = table[name].isna()
        if unknown.mean() > 0.5:
            omitted[name] = f"{lack} for {unknown.sum()} of {len(table)} directions"
            continue
        if unknown.any():
            named = [f"{row.src}-{row.tgt}" for row in table[unknown].head(3).itertuples()]
            omitted[f"{unknown.sum()} of {total} directions, for {name}"] = (
                f"{lack}, as for {', '.join(named)}"
            )
        features.append(name)
    for name in features:
        if table[name].nunique() < 2:
            omitted[name] = "the same for every direction"
    return Sample(key, table, [name for name in features if name not in omitted], omitted)
