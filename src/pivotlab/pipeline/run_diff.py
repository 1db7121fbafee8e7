"""`pivotlab diff` on two run folders of `compare`: paired tests of the methods that they keep."""

from dataclasses import dataclass
from pathlib import Path
from textwrap import fill
from typing import Self

import pandas as pd

from pivotlab.classification.analysis.accuracy import source_language
from pivotlab.classification.analysis.choice import ALL, Choice, Ranking
from pivotlab.classification.analysis.f1 import METRICS
from pivotlab.classification.data.user.folds import CHOOSE, REPORT
from pivotlab.classification.data.user.labels import label_key
from pivotlab.classification.serving.deployment import STRATEGY
from pivotlab.classification.serving.runs import SavedRun
from pivotlab.core.errors import PivotlabError
from pivotlab.core.varieties import language_tag
from pivotlab.core.verdicts import BETTER, ONE_SEED, WORSE, holm, verdict
from pivotlab.report.grids import as_text, plain
from pivotlab.report.page import RUN
from pivotlab.report.wording import counted, label, listed

_TEXT_HASH = "text_hash"  # the column of predictions.csv that identifies an example's text
_REQUIRED = ["method", "seed", "id", "label", "prediction", "part", "place"]
_WIDTH = 100


@dataclass(frozen=True)
class KeptPredictions:
    """The predictions of the classifiers that a run keeps, for its test examples."""

    folder: Path
    kept: Choice
    rows: pd.DataFrame
    has_choices: bool
    chose_on_test: bool  # whether these examples also chose the kept methods

    @classmethod
    def read(cls, folder: Path) -> Self:
        run = SavedRun.open(folder)
        facts, model = RUN.read(folder), STRATEGY.read(run.model)
        predictions = run.table("predictions", _REQUIRED)
        if predictions is None:
            raise PivotlabError(
                f"{folder} has no tables/predictions.csv, so there is nothing to test. "
                "`compare` writes that table if it is given labelled test data"
            )
        by_language = model.get("by_language", {})
        kept = Choice(model["method"], {language_tag(key): by_language[key] for key in by_language})
        saved_seed = facts["settings"]["finetune"]["seeds"][0]
        rows = kept.apply(predictions)
        rows = rows[(rows.part == REPORT) & (rows.seed == saved_seed)]
        had_rivals = predictions.method.nunique() > 1 and not facts.get("asked")
        return cls(
            folder,
            kept,
            rows.assign(
                label=rows.label.map(label_key),
                prediction=rows.prediction.map(label_key),
                # An example's translations share this id. A run without it has that in `id`.
                example=rows.get("example", rows.id),
            ),
            has_choices=bool(run.columns.choices),
            chose_on_test=had_rivals and not (predictions.part == CHOOSE).any(),
        )


def diff_runs(first: Path, second: Path) -> str:
    """Test the methods that the second run keeps against the first's, and describe the result."""
    before, after = KeptPredictions.read(first), KeptPredictions.read(second)
    pairs, cautions = paired(before, after)
    sources = {source_language(before.rows), source_language(after.rows)}
    targets = sorted(set(pairs.language) - sources)
    tests = differences(pairs, targets, before.has_choices)

    kept = pd.DataFrame({"language": sorted(set(pairs.language))})
    kept["before"] = kept.language.map(before.kept.method_for)
    kept["after"] = kept.language.map(after.kept.method_for)
    sentences = _findings(tests)
    if len(targets) > 1:
        sentences.append(f"`{ALL}` is the mean over {listed(targets)}.")
    sentences += cautions
    for run in (before, after):
        if run.chose_on_test:
            sentences.append(
                f"{run.folder} had no dev data, so its methods were chosen on these examples. That "
                "flatters its scores, and the tests do not allow for it."
            )
    bullets = [
        fill(sentence, _WIDTH, initial_indent="- ", subsequent_indent="  ", break_on_hyphens=False)
        for sentence in sentences
    ]
    blocks = [
        f"The methods that are kept, before ({first}) and after ({second}):",
        as_text(plain(kept)),
        "Their scores in percent, and the differences with their 95% intervals:",
        as_text(plain(tests)),
        "\n".join(bullets),
    ]
    return "\n\n".join(blocks) + "\n"


def paired(before: KeptPredictions, after: KeptPredictions) -> tuple[pd.DataFrame, list[str]]:
    """Join the test examples that both runs have, and say where their test data differ.

    Other columns than the keys end in `_before` or `_after`.
    """
    cautions = []
    without_texts = [str(run.folder) for run in (before, after) if _TEXT_HASH not in run.rows]
    if without_texts:
        pairs = _by_place(before, after)
        cautions.append(
            f"The test texts are not recorded in {listed(without_texts)}, so examples are paired "
            "by their place in the test file. Their ids and labels agree, but this result holds "
            "only if both runs were given the same texts."
        )
    else:
        pairs = _by_text(before.rows, after.rows)
    if pairs.empty:
        raise PivotlabError(
            f"{before.folder} and {after.folder} have no test example with the same language, "
            "text and label. Run `pivotlab compare` with the same --test for both"
        )
    for run in (before, after):
        if len(run.rows) > len(pairs):
            cautions.append(
                f"The test data differ: {len(run.rows) - len(pairs):,} of the {len(run.rows):,} "
                f"test examples of {run.folder} are left out, because the other run does not test "
                "them with the same language and label."
            )
    return pairs, cautions


def _by_text(before: pd.DataFrame, after: pd.DataFrame) -> pd.DataFrame:
    """Pair equal examples. One that is repeated is paired as often as both runs have it."""
    keys = ["language", _TEXT_HASH, "label"]
    before = before.assign(repeat=before.groupby(keys).cumcount())
    after = after.assign(repeat=after.groupby(keys).cumcount())
    return before.merge(after, on=[*keys, "repeat"], suffixes=("_before", "_after"))


def _by_place(before: KeptPredictions, after: KeptPredictions) -> pd.DataFrame:
    """Pair the rows at the same place in the test file, unless anything shows that they differ."""
    advice = (
        "A run that does not record its test texts can be compared only with a run on the same "
        "test file. Run `pivotlab compare` again for it"
    )
    keys = ["language", "place"]
    if before.rows.duplicated(keys).any() or after.rows.duplicated(keys).any():
        keys.append("file")
    for run in (before, after):
        if not set(keys) <= set(run.rows) or run.rows.duplicated(keys).any():
            raise PivotlabError(f"The test examples of {run.folder} cannot be told apart. {advice}")
    pairs = before.rows.merge(after.rows, on=keys, suffixes=("_before", "_after"))
    unlike = pairs[(pairs.id_before != pairs.id_after) | (pairs.label_before != pairs.label_after)]
    if len(unlike):
        raise PivotlabError(
            f"The test data of {before.folder} and {after.folder} differ: {unlike.place.iloc[0]} "
            f"has another id or label. {advice}"
        )
    return pairs.rename(columns={"label_before": "label"})


def differences(pairs: pd.DataFrame, targets: list[str], has_choices: bool) -> pd.DataFrame:
    """Test the change in each language and in the mean of the `targets`, corrected together."""
    # Only one run may have found that examples are translations, and so has fewer distinct ones.
    ids = min(pairs.example_before, pairs.example_after, key=pd.Series.nunique)
    shared = pairs[["language", "label"]].assign(id=ids, seed=0, source="")
    predictions = pd.concat(
        shared.assign(method=run, prediction=pairs[f"prediction_{run}"])
        for run in ("before", "after")
    )
    groups = {}
    if len(targets) > 1:
        groups[ALL] = predictions[predictions.language.isin(targets)]
    for language in sorted(set(pairs.language)):
        groups[language] = predictions[predictions.language == language]

    rows = []
    for metric in ["accuracy"] if has_choices else METRICS:
        for language, group in groups.items():
            ranking = Ranking(group, language, metric)
            difference = ranking.difference("after", "before")
            rows.append(
                {
                    "language": language,
                    "metric": metric,
                    "n": len(group) // 2,
                    "before": ranking.value("before"),
                    "after": ranking.value("after"),
                    **difference.columns("difference"),
                    "p": difference.p(),
                }
            )
    table = pd.DataFrame(rows)
    table["p_adjusted"] = holm(table.pop("p"))
    table["verdict"] = list(map(verdict, table.difference, table.p_adjusted))
    return table


def _findings(tests: pd.DataFrame) -> list[str]:
    """Word the verdicts, and what their tests cover."""
    sentences = []
    for (metric, side), rows in tests.groupby(["metric", "verdict"]):
        if side in (BETTER, WORSE):
            places = ["on average" if code == ALL else f"in {code}" for code in rows.language]
            sentences.append(
                f"The second run's {label(str(metric))} is {side} {listed(places)}, {ONE_SEED}."
            )
    if not sentences:
        sentences.append("No difference between the two runs is clear.")
    sentences.append(
        f"The tests are paired by example, with Holm's correction for {counted(len(tests), 'test')}"
        ". They compare the saved classifiers, each from one training seed, so they do not show "
        "whether another seed would change a score as much."
    )
    return sentences
