"""`compare`: train methods in rounds, cheapest first, and choose among them after each round."""

import shutil
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import pandas as pd

from pivotlab.classification.analysis.choice import ALL, Costs, Ranking, Rule
from pivotlab.classification.analysis.ranking import labelled_rows
from pivotlab.classification.candidates import (
    Candidates,
    by_engine,
    plan_for,
    trained_together,
)
from pivotlab.classification.data.splits import VANILLA, Splits
from pivotlab.classification.data.user.folds import choose_and_report, example_table
from pivotlab.classification.data.user.task import NAME
from pivotlab.classification.experiment import (
    Experiment,
    Translations,
    data_tables,
    train_and_predict,
    translate_task,
    with_weights,
)
from pivotlab.classification.methods import FINETUNED, Method, with_engine
from pivotlab.classification.outcome import MethodResult, Outcome, conclude, joined_predictions
from pivotlab.classification.plan import Plan
from pivotlab.classification.serving.costs import Stopwatch
from pivotlab.classification.serving.deployment import Deployment
from pivotlab.classification.serving.engines import Kept
from pivotlab.classification.serving.export import export
from pivotlab.classification.strategies import STRATEGIES
from pivotlab.core.errors import PivotlabError
from pivotlab.core.sampling import evenly_spaced
from pivotlab.runtime.console import log

PROBE, FINETUNE = "probe", "finetune"
_CHECKED = 1000  # the most examples on which an int8 copy is checked

Results = Mapping[Method, MethodResult]
ByEngine = Mapping[str, Translations]


@dataclass(frozen=True)
class CompareOptions:
    metric: str  # by which the methods are ranked
    keep: str | None  # the strategy or method that the user wants kept
    learner: str | None  # the only learner to use, if the user named one
    quick: bool

    def __post_init__(self) -> None:
        if self.quick and self.learner not in (None, PROBE):
            raise PivotlabError("--quick trains only probes. Leave it out, or the finetune setting")

    @property
    def learners(self) -> dict[str, str]:
        """Return the learners by the labels that they have in a `Method`."""
        return {"": self.learner} if self.learner else {"": PROBE, FINETUNED: FINETUNE}


def compare_methods(
    experiment: Experiment, candidates: Candidates, options: CompareOptions, scratch: Path
) -> Iterator[Outcome]:
    """Yield the outcome after each round. Its classifiers are in `scratch`, ready to be saved."""
    task = experiment.task
    for encoders in experiment.encoders.values():
        with_weights(encoders)  # a download that fails should do so before hours of translating
    translations = dict.fromkeys(["", *experiment.engines], Translations(task.splits()))
    results: dict[Method, MethodResult] = {}
    stopwatch = Stopwatch(task)

    methods = candidates.methods
    while methods:
        translations |= translate_for(experiment, methods, translations)
        results |= train_methods(experiment, methods, translations, scratch)
        deployment = _deployment(experiment, translations, results)
        rule = Rule(
            options.metric,
            _costs(stopwatch, deployment, results),
            partial(_eligible, experiment, candidates, options, list(results)),
            per_language=not options.keep,
        )
        tables = data_tables(task, translations.values())
        if len(task.train) > 1:
            tables["labelled_rows"] = _worth_of_other_languages(
                experiment, candidates.methods, translations, options.metric
            )
        methods = next_round(experiment, candidates, options, results)
        yield conclude(experiment, results, translations, rule, deployment, tables, not methods)


def next_round(
    experiment: Experiment, candidates: Candidates, options: CompareOptions, results: Results
) -> list[Method]:
    """Return the next leader to fine-tune, with any ensemble that it completes."""
    if options.learner or why_not_finetuned(experiment, options):
        return []
    probes = joined_predictions({method: results[method] for method in candidates.methods})
    ranking = Ranking(choose_and_report(probes)[0], ALL, options.metric)
    leaders = _leaders(experiment, candidates, options, ranking)
    for count, leader in enumerate(leaders, 1):
        finetuned = _finetuned(candidates, leaders[:count])
        if new := [method for method in finetuned if method not in results]:
            log.info("Fine-tuning %s", leader)
            return new
    return []


def why_not_finetuned(experiment: Experiment, options: CompareOptions) -> str:
    """Give the reason why no fine-tuning follows the probes, or "" if there is none."""
    limits = experiment.settings.leaders
    labels = [row.example.label for rows in experiment.task.train.values() for row in rows]
    needed = max(limits.examples, limits.per_label * len(set(labels)))
    if options.learner:
        return ""
    if options.quick:
        return "because of --quick"
    if len(labels) < needed:
        return f"because there are fewer than {needed:,} training examples"
    return ""


def translate_for(experiment: Experiment, methods: Sequence[Method], known: ByEngine) -> ByEngine:
    """Return each engine's translations, with those added that the methods still need."""
    return {
        label: translate_task(
            experiment, plan_for(experiment, group), experiment.engines[label], known[label]
        )
        for label, group in by_engine(methods).items()
        if label in experiment.engines
    }


def train_methods(
    experiment: Experiment, methods: Sequence[Method], translations: ByEngine, scratch: Path
) -> Results:
    """Train the methods, and put their classifiers in `scratch` as `predict` will run them."""
    examples, results = example_table(experiment.task), {}
    for group in trained_together(methods):
        plan, splits = plan_for(experiment, group), translations[group[0].engine].splits
        learner = experiment.learners[group[0].learner]
        keep = {NAME: tuple(plan.tasks[NAME].methods)}
        settings = replace(experiment.settings.finetune, learner=learner, keep=keep)
        trained = train_and_predict(plan, splits, experiment.encoders[group[0].encoder], settings)
        for method in group:
            rows = trained.predictions[trained.predictions.method == method.strategy]
            rows = rows.merge(examples)
            rows = rows.assign(method=str(method), strategy=method.strategy, learner=learner)
            if method.engine:
                rows["engine"] = method.engine
            fits = trained.fits[trained.fits.method == method.strategy].assign(method=str(method))
            results[method] = MethodResult(rows, fits)
            if method.strategy in trained.classifiers:
                folder = scratch / str(method)
                shutil.copytree(trained.classifiers[method.strategy], folder)
                results[method] = _exported(method, results[method], folder, plan, splits)
    return {method: results[method] for method in methods}


def _exported(
    method: Method, result: MethodResult, folder: Path, plan: Plan, splits: Splits
) -> MethodResult:
    """Add an int8 copy to a classifier's folder, if that repeats the scored predictions."""
    task, rows = plan.tasks[NAME], result.predictions
    scored = rows.drop_duplicates(["language", "id"]).set_index(["language", "id"]).prediction
    tests = []
    for language in rows.language.unique():
        (vote,) = method.votes(in_source=language == task.source)
        examples = splits[task.test(NAME, language, vote.translation)]
        tests += [(language, example) for example in examples]
    checked = evenly_spaced(tests, _CHECKED)
    expected = list(scored[[(language, example.id) for language, example in checked]])
    served = export(str(method), folder, [example for _, example in checked], expected)
    return replace(result, classifier=folder, served=served)


def _leaders(
    experiment: Experiment, candidates: Candidates, options: CompareOptions, ranking: Ranking
) -> list[Method]:
    """Return the best probe that is no ensemble, and those that cannot be told from it."""
    keepable = {str(method): method for method in candidates.keepable}
    if options.keep:
        return keepable[ranking.ranked(keepable)[0]].parts
    single = [name for name in keepable if not STRATEGIES[keepable[name].strategy].members]
    level = ranking.level_with_best(single)
    return [keepable[name] for name in level[: experiment.settings.leaders.most]]


def _finetuned(candidates: Candidates, leaders: Collection[Method]) -> list[Method]:
    """Return the methods that fine-tuning the leaders gives, ensembles of them included."""
    return [
        replace(method, learner=FINETUNED)
        for method in candidates.methods
        if set(method.parts) <= set(leaders)
    ]


def _eligible(
    experiment: Experiment,
    candidates: Candidates,
    options: CompareOptions,
    trained: Collection[Method],
    ranking: Ranking,
) -> list[str]:
    """Name the methods that a fold may choose. A fine-tuned one must lead in that fold's data."""
    allowed = list(candidates.methods)
    if any(method.learner for method in trained):
        allowed += _finetuned(candidates, _leaders(experiment, candidates, options, ranking))
    return [
        str(method)
        for method in allowed
        if method in trained and replace(method, learner="") in candidates.keepable
    ]


def _deployment(experiment: Experiment, translations: ByEngine, results: Results) -> Deployment:
    """Return a deployment that can run every method. It has yet to be told which to keep."""
    engines: dict[str, Kept] = {}
    for label, engine in experiment.engines.items():
        engines[with_engine(VANILLA, label)] = engine
        for kind, adapted in translations[label].adapted.items():
            engines[with_engine(kind, label)] = str(adapted.checkpoint.folder)
    settings = experiment.settings.translate_tasks
    return Deployment(
        method="",
        by_language={},
        folders={str(m): result.classifier for m, result in results.items() if result.classifier},
        engines=engines,
        runtime=settings.runtime,
        decoding=settings.beam,
        sampling=settings.sampling,
        source=experiment.task.source,
    )


def _costs(stopwatch: Stopwatch, deployment: Deployment, results: Results) -> Costs:
    languages, kinds = {}, {}
    for method, result in results.items():
        languages[method] = list(result.predictions.language.unique())
        if result.served:
            kinds[str(method)] = result.predictions.encoder.iloc[0], result.served.precision
    return stopwatch.costs(deployment, languages, kinds)


def _worth_of_other_languages(
    experiment: Experiment, methods: Sequence[Method], translations: ByEngine, metric: str
) -> pd.DataFrame:
    """Compare every probe with and without the training rows outside the source language."""
    settings = replace(experiment.settings.finetune, learner=PROBE)
    examples = example_table(experiment.task)

    def predictions(labelled: Sequence[str]) -> pd.DataFrame:
        tables = []
        for group in trained_together(methods):
            plan = Plan({NAME: replace(plan_for(experiment, group).tasks[NAME], labelled=labelled)})
            splits = translations[group[0].engine].splits
            encoders = experiment.encoders[group[0].encoder]
            rows = train_and_predict(plan, splits, encoders, settings).predictions
            tables += [rows[rows.method == m.strategy].assign(method=str(m)) for m in group]
        return choose_and_report(pd.concat(tables, ignore_index=True).merge(examples))[1]

    return labelled_rows(predictions(experiment.task.planned([]).labelled), predictions([]), metric)
