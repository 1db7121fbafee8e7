"""`compare`: train methods in rounds, cheapest first, and choose among them after each round."""

import shutil
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import pandas as pd

from pivotlab.classification.analysis.choice import ALL, Ranking, Rule
from pivotlab.classification.analysis.ranking import labelled_rows
from pivotlab.classification.candidates import Candidates, by_engine, plan_for, trained_together
from pivotlab.classification.data.splits import VANILLA, Splits
from pivotlab.classification.data.user.folds import choose_and_report, example_table
from pivotlab.classification.data.user.task import NAME
from pivotlab.classification.experiment import (
    Experiment,
    Translations,
    train_and_predict,
    translate_task,
    with_weights,
)
from pivotlab.classification.learners.int8 import link_or_copy
from pivotlab.classification.methods import FINETUNED, Method, with_engine
from pivotlab.classification.models import NO_ENGINE
from pivotlab.classification.outcome import (
    MethodResult,
    Outcome,
    Results,
    conclude,
    joined_predictions,
    method_costs,
)
from pivotlab.classification.plan import Plan
from pivotlab.classification.rounds import PROBE, CompareOptions, eligible, is_keepable, next_round
from pivotlab.classification.serving.costs import Stopwatch
from pivotlab.classification.serving.deployment import Deployment
from pivotlab.classification.serving.engines import Kept
from pivotlab.classification.serving.export import Export, export
from pivotlab.classification.untested import conclude_untested
from pivotlab.core.sampling import evenly_spaced
from pivotlab.engines.checkpoints.engine import ModelEngine
from pivotlab.runtime.checkpoints import UnavailableError, fetch_weights
from pivotlab.runtime.console import log

_CHECKED = 1000  # the most examples on which an int8 copy is checked

ByEngine = Mapping[str, Translations]


def compare_methods(
    experiment: Experiment, candidates: Candidates, options: CompareOptions, scratch: Path
) -> Iterator[Outcome]:
    """Yield the outcome after each round. Its classifiers are in `scratch`, ready to be saved."""
    task, stopwatch = experiment.task, Stopwatch(experiment.task)
    translations = dict.fromkeys(["", *experiment.engines], Translations(task.splits()))
    results: dict[Method, MethodResult] = {}
    ranking = None

    methods = next_round(experiment, candidates, options, ranking, results)
    while methods:
        if by_engine(methods) and (note := _why_engine_is_lost(experiment)):
            experiment = replace(experiment, engines={}, notes=[*experiment.notes, note])
            candidates = candidates.without_translation()
            methods = next_round(experiment, candidates, options, ranking, results)
        translations |= translate_for(experiment, methods, translations)
        results |= train_methods(experiment, methods, translations, scratch)
        if task.is_tested:
            choose, _ = choose_and_report(joined_predictions(results))
            ranking = Ranking(choose, ALL, options.metric)
        methods = next_round(experiment, candidates, options, ranking, results)

        keepable = [method for method in results if is_keepable(method, candidates)]
        if methods and not (
            task.is_tested and ranking and ranking.ranked(list(map(str, keepable)))
        ):
            continue  # nothing can be kept yet
        deployment = _deployment(experiment, translations, results)
        if task.is_tested:
            costs = method_costs(stopwatch, deployment, results)
            choosable = partial(eligible, experiment, candidates, options, list(results))
            rule = Rule(options.metric, costs, choosable, per_language=not options.keep)
            outcome = conclude(experiment, results, translations, rule, deployment)
            if len(task.train) > 1:
                outcome.tables["labelled_rows"] = _worth_of_other_languages(
                    experiment, list(results), translations, options.metric
                )
        else:
            outcome = conclude_untested(experiment, results, translations, keepable, deployment)
        yield replace(outcome, next_methods=methods)


def translate_for(experiment: Experiment, methods: Sequence[Method], known: ByEngine) -> ByEngine:
    """Return each engine's translations, with those added that the methods still need."""
    for group in trained_together(methods):
        with_weights(experiment.encoders_for(group))  # if this fails, then before translating
    return {
        label: translate_task(
            experiment, plan_for(experiment, group), experiment.engines[label], known[label]
        )
        for label, group in by_engine(methods).items()
    }


def train_methods(
    experiment: Experiment, methods: Sequence[Method], translations: ByEngine, scratch: Path
) -> Results:
    """Train the methods, and put their classifiers in `scratch` as `predict` will run them."""
    task, results = experiment.task, {}
    examples = example_table(task) if task.is_tested else None
    for group in trained_together(methods):
        plan, splits = plan_for(experiment, group), translations[group[0].engine].splits
        encoders, learner = experiment.encoders_for(group), experiment.learners[group[0].learner]
        if group[0].learner == FINETUNED:
            log.info("Fine-tuning %s", replace(group[0], learner=""))
        keep = {NAME: tuple(plan.tasks[NAME].methods)}
        settings = replace(experiment.settings.finetune, learner=learner, keep=keep)
        trained = train_and_predict(plan, splits, encoders, settings)
        for method in group:
            rows = trained.predictions[trained.predictions.method == method.strategy]
            if examples is not None:
                rows = rows.merge(examples)
            rows = rows.assign(method=str(method), strategy=method.strategy, learner=learner)
            if method.engine:
                rows["engine"] = method.engine
            fits = trained.fits[trained.fits.method == method.strategy].assign(method=str(method))
            results[method] = MethodResult(rows, fits)
            if method.strategy in trained.classifiers:
                folder = scratch / str(method)
                shutil.copytree(
                    trained.classifiers[method.strategy], folder, copy_function=link_or_copy
                )
                ((encoder,),) = experiment.encoders_for([method]).values()
                served = _export(method, rows, folder, plan, splits)
                results[method] = MethodResult(rows, fits, folder, encoder.name, served)
    return {method: results[method] for method in methods}


def _export(method: Method, rows: pd.DataFrame, folder: Path, plan: Plan, splits: Splits) -> Export:
    """Add an int8 copy to a classifier's folder, if that repeats the predictions in `rows`."""
    task = plan.tasks[NAME]
    scored = rows.drop_duplicates(["language", "id"]).set_index(["language", "id"]).prediction
    tests = []
    for language in rows.language.unique():
        (vote,) = method.votes(in_source=language == task.source)
        examples = splits[task.test(NAME, language, vote.translation)]
        tests += [(language, example) for example in examples]
    checked = evenly_spaced(tests, _CHECKED)
    expected = [scored[language, example.id] for language, example in checked]
    return export(str(method), folder, [example for _, example in checked], expected)


def _why_engine_is_lost(experiment: Experiment) -> str:
    """Download the default engine's weights. If that fails, return a note that says so."""
    engine = experiment.engines.get("")
    if experiment.engine_is_optional and isinstance(engine, ModelEngine):
        try:
            fetch_weights(engine.checkpoint)
        except UnavailableError:
            note = NO_ENGINE.format(f"{engine.name} could not be downloaded")
            log.warning("%s", note)
            return note
    return ""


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


def _worth_of_other_languages(
    experiment: Experiment, methods: Sequence[Method], translations: ByEngine, metric: str
) -> pd.DataFrame:
    """Compare every probe with and without the training rows outside the source language."""
    settings = replace(experiment.settings.finetune, learner=PROBE)
    examples = example_table(experiment.task)

    def predictions(labelled: Sequence[str]) -> pd.DataFrame:
        tables = []
        for group in trained_together(method for method in methods if not method.learner):
            plan = plan_for(experiment, group)
            plan = replace(plan, tasks={NAME: replace(plan.tasks[NAME], labelled=labelled)})
            splits, encoders = translations[group[0].engine].splits, experiment.encoders_for(group)
            rows = train_and_predict(plan, splits, encoders, settings).predictions
            tables += [rows[rows.method == m.strategy].assign(method=str(m)) for m in group]
        return choose_and_report(pd.concat(tables, ignore_index=True).merge(examples))[1]

    return labelled_rows(predictions(experiment.task.planned([]).labelled), predictions([]), metric)
