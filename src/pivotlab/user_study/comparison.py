"""The rounds of `compare`: a probe for every strategy, then fine-tuning for the leaders."""

import shutil
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import pandas as pd

from pivotlab.analysis.classification.choice import ALL, Rule, Standing
from pivotlab.classify.serving.deployment import Deployment, engines_of, votes
from pivotlab.classify.serving.export import export
from pivotlab.classify.strategies.registry import FINETUNED, STRATEGIES, members
from pivotlab.classify.tasks.examples import read_examples
from pivotlab.classify.tasks.splits import VANILLA
from pivotlab.classify.user_data.task import NAME
from pivotlab.core.errors import PivotlabError
from pivotlab.core.sampling import evenly_spaced
from pivotlab.runtime.checkpoints import find_checkpoint
from pivotlab.runtime.console import log
from pivotlab.user_study import plan
from pivotlab.user_study.costs import Stopwatch
from pivotlab.user_study.parts import choose_and_report, example_table
from pivotlab.user_study.settings import EPOCHS
from pivotlab.user_study.study import UserStudy

PROBE, FINETUNE = "probe", "finetune"
_CHECKED = 1000  # the most examples on which an int8 copy is checked


@dataclass(frozen=True)
class Wishes:
    metric: str  # by which the methods are ranked
    keep: str | None  # the strategy that the user wants kept
    learner: str | None  # the only learner to use, if the user named one
    quick: bool

    @classmethod
    def of(cls, metric: str, keep: str | None, quick: bool, changes: Mapping[str, object]) -> Self:
        """Read a user's options. A number of epochs asks for fine-tuning of every strategy."""
        learner = changes.get("finetune.learner", FINETUNE if EPOCHS & set(changes) else None)
        if quick and learner not in (None, PROBE):
            raise PivotlabError("--quick trains only probes. Leave it out, or the finetune setting")
        return cls(metric, keep, str(learner) if learner else None, quick)


class Comparison:
    """The methods that have been trained so far, with their predictions and classifiers."""

    def __init__(self, own: UserStudy, wishes: Wishes) -> None:
        self.own, self.wishes = own, wishes
        self.predictions = pd.DataFrame({"method": []}, dtype=str)
        self.fits = pd.DataFrame({"method": []}, dtype=str)
        self.exports: list[dict[str, object]] = []  # a row for each classifier
        # The probes' predictions with and without the training rows of other languages.
        self.ablation: tuple[pd.DataFrame, pd.DataFrame] | None = None
        self._classifiers: dict[str, Path] = {}
        self._stopwatch, self._examples = Stopwatch(own.task), example_table(own.task)

    def describe(self) -> str:
        if self.wishes.learner:
            return plan.describe(self.own, {self.wishes.learner: ""})
        if reason := self.why_not_finetuned():
            return plan.describe(self.own, {PROBE: "", FINETUNE: f"none, {reason}"}, leaders=0)
        most = self.own.settings.leaders.most
        remark = f"the leading strategies, at most {most}"
        return plan.describe(self.own, {PROBE: "", FINETUNE: remark}, leaders=most)

    def why_not_finetuned(self) -> str:
        """Give the reason why no fine-tuning follows the probes, or "" if there is none."""
        limits = self.own.settings.leaders
        labels = [row.example.label for rows in self.own.task.train.values() for row in rows]
        needed = max(limits.examples, limits.per_label * len(set(labels)))
        if self.wishes.learner:
            return ""
        if self.wishes.quick:
            return "because of --quick"
        return f"because there are fewer than {needed:,} training examples" * (len(labels) < needed)

    def rounds(self) -> Iterator[bool]:
        """Train, and after each round yield whether it was the last."""
        own, learner = self.own, self.wishes.learner or PROBE
        own.translate()
        self._train(learner, own.planned.methods, suffix="")
        if own.planned.labelled:
            tasks = own.planned, replace(own.planned, labelled=())
            found = (own.train(PROBE, task).predictions.merge(self._examples) for task in tasks)
            with_rows, without = (choose_and_report(table)[1] for table in found)
            self.ablation = with_rows, without
        leaders = []
        if not (self.wishes.learner or self.why_not_finetuned()):
            choose, _ = choose_and_report(self.predictions)
            leaders = self._leaders(Standing(choose, ALL, self.wishes.metric))
        yield not leaders
        for count, leader in enumerate(leaders, 1):
            log.info("Fine-tuning %s", leader)
            self._train(FINETUNE, self._made_of(leaders[:count]), FINETUNED)
            yield count == len(leaders)

    def rule(self) -> Rule:
        def candidates(standing: Standing) -> list[str]:
            allowed = list(self.own.planned.methods)
            if any(method.endswith(FINETUNED) for method in standing.vectors):
                allowed += [x + FINETUNED for x in self._made_of(self._leaders(standing))]
            wanted = (x for x in allowed if self.wishes.keep in (None, x.removesuffix(FINETUNED)))
            return [method for method in wanted if method in standing.vectors]

        methods = list(self.predictions.method.unique())
        kinds = {str(x["method"]): (x["encoder"], x["precision"]) for x in self.exports}
        costs = self._stopwatch.costs(self.deployment(), methods, kinds)
        return Rule(self.wishes.metric, costs, candidates, per_language=not self.wishes.keep)

    def deployment(self) -> Deployment:
        """Return a deployment that can run every method. It has yet to be told which to keep."""
        how, adapted = self.own.settings.translate_tasks, self.own.study.data / "adapted_tasks"
        ways = engines_of(self.own.planned.methods)
        engines = {way: str(adapted / "engines" / f"{NAME}.{way}") for way in ways}
        if VANILLA in engines:
            engines[VANILLA] = str(Path(how.engine).expanduser())
            if not Path(engines[VANILLA]).is_dir():
                engine = find_checkpoint(how.engine, weights=False)
                engines[VANILLA] = f"{engine.name}@{engine.revision}"
        decoding = how.runtime, how.beam, how.sampling
        return Deployment("", {}, self._classifiers, engines, *decoding, self.own.task.source)

    def _leaders(self, standing: Standing) -> list[str]:
        """Return the best strategy that is no ensemble, and those that cannot be told from it."""
        if self.wishes.keep:
            return list(dict.fromkeys(member.method for member in members(self.wishes.keep)))
        single = [name for name in self.own.planned.methods if not STRATEGIES[name].members]
        return standing.level_with_best(single)[: self.own.settings.leaders.most]

    def _made_of(self, leaders: Collection[str]) -> list[str]:
        methods = self.own.planned.methods
        return [x for x in methods if all(member.method in leaders for member in members(x))]

    def _train(self, learner: str, strategies: Collection[str], suffix: str) -> None:
        def extended(earlier: pd.DataFrame, table: pd.DataFrame) -> pd.DataFrame:
            table = table.assign(method=table.method + suffix)
            new = table[~table.method.isin(earlier.method)]
            return pd.concat([earlier, new], ignore_index=True) if len(earlier) else new

        planned = replace(self.own.planned, methods=list(strategies))
        done = self.own.train(learner, planned, keep=True)
        rows = done.predictions.merge(self._examples)
        self.predictions = extended(
            self.predictions, rows.assign(strategy=rows.method, learner=learner)
        )
        self.fits = extended(self.fits, done.fits)
        for strategy in strategies:
            if strategy in done.classifiers and strategy + suffix not in self._classifiers:
                self._keep(strategy + suffix, done.classifiers[strategy])

    def _keep(self, method: str, folder: Path) -> None:
        """Move a classifier out of the next round's way, and export it for `predict`."""
        task, data = self.own.task, self.own.study.data
        self._classifiers[method] = Path(shutil.move(folder, data / "classifiers" / method))
        rows = self.predictions[self.predictions.method == method]
        scored = rows.drop_duplicates(["language", "id"]).set_index(["language", "id"]).prediction
        tests = []
        for code in task.tests:
            ((_, way),) = votes(method, code == task.source)
            file = self.own.planned.split(NAME, "test", code, way).file(data)
            tests += [(code, example) for example in read_examples(file)]
        tests = evenly_spaced(tests, _CHECKED)
        expected = list(scored[[(code, example.id) for code, example in tests]])
        found = export(method, self._classifiers[method], [x for _, x in tests], expected)
        self.exports.append({"method": method, "encoder": rows.encoder.iloc[0]} | vars(found))
