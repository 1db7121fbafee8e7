"""The main claims of Artetxe et al. (2023), each as the mean over the tasks that can test it."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from statistics import fmean

import numpy as np
import pandas as pd

from pivotlab.classification.analysis.accuracy import KEYS, Accuracies, distinct_methods
from pivotlab.classification.analysis.comparison import AccuracySettings
from pivotlab.classification.analysis.gap import by_source
from pivotlab.core.claims import Claim, Evidence, verdicts
from pivotlab.core.intervals import Array, Estimate, Variance
from pivotlab.core.published import figure
from pivotlab.core.verdicts import ONE_SEED

_TEST, _TRAIN = "translate-test", "translate-train"
_MULTILINGUAL = f"{_TEST} with the multilingual encoder"
_TASKS = ["xnli", "pawsx", "marc", "xcopa", "xstorycloze", "exams"]


@dataclass(frozen=True)
class _Contrast:
    """A claim that `method` beats `baseline` or, given a margin, that they are about equal."""

    statement: str
    method: str
    baseline: str
    margin: float | None = None
    above: str | None = None  # count only tasks on which the mean of the two beats this method
    tasks: tuple[str, ...] = tuple(_TASKS)  # the tasks that the published value is averaged over


_CONTRASTS = [
    _Contrast("Translate-train beats zero-shot", _TRAIN, "zero-shot"),
    _Contrast("Translate-test beats zero-shot", _TEST, "zero-shot"),
    _Contrast("Training on round trips helps translate-test", f"{_TEST}-roundtrip", _TEST),
    _Contrast("Adapting the engine to whole examples helps", f"{_TEST}-document", _TEST),
    _Contrast(
        "Adapting it sentence by sentence changes little", f"{_TEST}-domain", _TEST, margin=1
    ),
    _Contrast(
        "Where translate-train helps, sampling is better than beam search",
        _TRAIN,
        f"{_TRAIN}-beam",
        above="zero-shot",
        tasks=("xnli", "pawsx", "xstorycloze"),
    ),
    _Contrast(
        "With round trips, translate-test beats translate-train", f"{_TEST}-roundtrip", _TRAIN
    ),
    _Contrast("Translate-test gains from an English encoder", _TEST, _MULTILINGUAL),
]
_QUALITY = "The translations' quality matters more to translate-test than to translate-train"
_INFORMATION = "Translation costs more through lost information than through a shift in style"
_ALIGNMENT = "The encoder's weaker representations cost more than their misalignment"
_QUALITY_METHODS = (_TEST, f"{_TEST}-official", f"{_TRAIN}-beam", f"{_TRAIN}-official")


def classification_claims(
    tasks: Iterable[pd.DataFrame], settings: AccuracySettings
) -> pd.DataFrame:
    """Return a verdict on each claim. `tasks` yields one table of predictions per task."""
    found: dict[str, dict[str, Estimate]] = defaultdict(dict)  # by claim, then by task
    for predictions in tasks:
        of_gap = predictions.role.str.startswith("gap")
        methods = settings.counted(distinct_methods(predictions[~of_gap]))
        for statement, estimate in [*_of_methods(methods), *_of_gap(predictions[of_gap])]:
            found[statement][predictions.task.iloc[0]] = estimate

    def claim(
        text: str, measure: str, value: float, needs: str, margin: float | None = None
    ) -> Claim:
        return Claim(text, measure, value, _over_tasks(found[text], needs), margin)

    claims = []
    for contrast in _CONTRASTS:
        method, baseline = contrast.method, contrast.baseline
        measure, needs = f"accuracy, {method} less {baseline}", f"{method} and {baseline}"
        if contrast.margin:
            measure += f", within ±{contrast.margin}"
        if contrast.above:
            needs += f", on a task where they beat {contrast.above}"
        published = _published(method, contrast.tasks) - _published(baseline, contrast.tasks)
        claims.append(claim(contrast.statement, measure, published, needs, contrast.margin))
    test, test_official, train, train_official = (
        _published(method, ["xnli"]) for method in _QUALITY_METHODS
    )
    claims += [
        claim(
            _QUALITY,
            "accuracy between the official translations and the engine's, for one less the other",
            abs(test - test_official) - abs(train - train_official),
            ", ".join(_QUALITY_METHODS),
        ),
        claim(_INFORMATION, "points of the gap, the first less the second", math.nan, "the gap"),
        claim(_ALIGNMENT, "points of the gap, the first less the second", math.nan, "the gap"),
    ]
    return verdicts("Artetxe et al.", claims)


def _published(method: str, tasks: Iterable[str]) -> float:
    encoder = "RoBERTa" if method.startswith(_TEST) and method != _MULTILINGUAL else "XLM-R"
    return figure("methods", system=encoder, group=method.split()[0], feature=list(tasks))


def _of_methods(predictions: pd.DataFrame) -> Iterator[tuple[str, Estimate]]:
    """Yield each claim about methods that one task can test, with that task's estimate."""
    if predictions.empty:
        return
    accuracies, systems = Accuracies(predictions, KEYS), predictions.groupby(["method", "encoder"])
    by_system, roles = accuracies.means("method", "encoder"), systems.role.last()
    vectors = {key[0]: by_system[key] for key in by_system if roles[key] != "compared"}
    for _, encoder in roles.index[roles == "multilingual"]:
        if roles.get((_TEST, encoder)) == "compared":
            vectors[_MULTILINGUAL] = by_system[_TEST, encoder]
    for contrast in _CONTRASTS:
        if contrast.method not in vectors or contrast.baseline not in vectors:
            continue
        one, other = vectors[contrast.method], vectors[contrast.baseline]
        if contrast.above:
            floor = vectors.get(contrast.above)
            if floor is None or accuracies.value((one + other) / 2 - floor) <= 0:
                continue
        yield contrast.statement, accuracies.estimate(one - other)

    def distance(one: str, other: str) -> Array:
        difference = vectors[one] - vectors[other]
        return math.copysign(1, accuracies.value(difference)) * difference

    if set(_QUALITY_METHODS) <= set(vectors):
        test, train = distance(*_QUALITY_METHODS[:2]), distance(*_QUALITY_METHODS[2:])
        yield _QUALITY, accuracies.estimate(test - train)


def _of_gap(predictions: pd.DataFrame) -> Iterator[tuple[str, Estimate]]:
    """Yield the two claims about the transfer gap, with one task's estimates."""
    if predictions.empty:
        return
    accuracies, by_language = by_source(predictions)

    def mean(source: str) -> Array:
        return np.asarray(np.mean([sources[source] for sources in by_language.values()], axis=0))

    quality = mean("source_quality") + mean("target_quality")
    yield _INFORMATION, accuracies.estimate(mean("mt_information") - mean("mt_shift"))
    yield _ALIGNMENT, accuracies.estimate(quality - mean("misalignment"))


def _over_tasks(estimates: dict[str, Estimate], needs: str) -> Evidence:
    """Average over tasks. They may share classifiers, so seed errors count as fully correlated."""
    if not estimates:
        return Evidence(None, f"It needs {needs}.")
    tasks, variances = list(estimates.values()), {}
    for source in tasks[0].variances:
        parts = [task.variances[source] for task in tasks]
        sizes = np.array([part.size for part in parts])
        size = np.sqrt(sizes).sum() ** 2 if source == "seeds" else sizes.sum()
        variances[source] = Variance(size / len(tasks) ** 2, min(part.freedom for part in parts))
    exact_p = min(task.exact_p for task in tasks)
    mean = Estimate(fmean(task.value for task in tasks), variances, exact_p=exact_p)
    note = ""
    if len(tasks) > 1:
        by_task = ", ".join(f"{name} {task.value:+z.1f}" for name, task in estimates.items())
        note = f"By task: {by_task}."
    if "seeds" in variances:
        return Evidence(mean, note)
    return Evidence(mean, f"{note} The interval is for one seed.".strip(), scope=ONE_SEED)
