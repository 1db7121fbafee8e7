"""Which methods `compare` trains in each round. Dear work is spent only on those that lead."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

from pivotlab.classification.analysis.choice import Ranking
from pivotlab.classification.candidates import Candidates
from pivotlab.classification.experiment import Experiment
from pivotlab.classification.methods import EXISTING, FINETUNED, Method
from pivotlab.classification.strategies import STRATEGIES
from pivotlab.core.errors import PivotlabError

PROBE, FINETUNE = "probe", "finetune"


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
        return {"": self.learner or PROBE, FINETUNED: FINETUNE, EXISTING: EXISTING}


def why_not_finetuned(experiment: Experiment, options: CompareOptions) -> str:
    """Give the reason why no fine-tuning follows the probes, or "" if there is none."""
    limits, labels = experiment.settings.leaders, experiment.task.labels
    needed = max(limits.examples, limits.per_label * len(set(labels)))
    if options.learner:
        return ""
    if options.quick:
        return "because of --quick"
    if not labels:
        return "because there is no training data"
    if not experiment.task.is_tested:
        return "because no labelled target-language data could show whether it helps"
    if len(labels) < needed:
        return f"because there are fewer than {needed:,} training examples"
    return ""


def rounds(
    experiment: Experiment, candidates: Candidates, options: CompareOptions, ranking: Ranking | None
) -> Iterator[list[Method]]:
    """Yield each round's methods: without translation, with it, and fine-tuned.

    `ranking` has the methods trained so far. It is None before the first round, and throughout if
    there are no labels to rank by. A round holds only once `ranking` has the rounds before it.
    """
    without_translation = [method for method in candidates.methods if not method.translates]
    yield without_translation

    encoders = _leading_encoders(without_translation, candidates, options, ranking)
    with_translation = [
        method for method in candidates.methods if method.translates and method.encoder in encoders
    ]
    yield with_translation

    if ranking and not options.learner and not why_not_finetuned(experiment, options):
        probes = [method for method in without_translation + with_translation if not method.learner]
        leaders = _leaders(probes, candidates, options, ranking, experiment.settings.leaders.most)
        for count in range(1, len(leaders) + 1):  # an ensemble follows its last member
            yield [
                replace(method, learner=FINETUNED)
                for method in probes
                if set(method.parts) <= set(leaders[:count])
            ]


def next_round(
    experiment: Experiment,
    candidates: Candidates,
    options: CompareOptions,
    ranking: Ranking | None,
    trained: Collection[Method],
) -> list[Method]:
    for methods in rounds(experiment, candidates, options, ranking):
        if new := [method for method in methods if method not in trained]:
            return new
    return []


def eligible(
    experiment: Experiment,
    candidates: Candidates,
    options: CompareOptions,
    trained: Collection[Method],
    ranking: Ranking,
) -> list[str]:
    """Name the methods that may be chosen on some examples, given their ranking on those.

    A later round's method was trained because others led. So a fold of the cross-validation may
    choose it only if they lead in that fold too, or the estimate of the choice would be too high.
    """
    keepable = [method for method in trained if is_keepable(method, candidates)]
    reached = {
        method for found in rounds(experiment, candidates, options, ranking) for method in found
    }
    chosen = [method for method in keepable if method in reached and str(method) in ranking.vectors]
    others = [method for method in keepable if method in reached and method not in chosen]
    return [str(method) for method in (chosen or keepable) + others]


def is_keepable(method: Method, candidates: Candidates) -> bool:
    if method.learner == FINETUNED:
        method = replace(method, learner="")
    return method in candidates.keepable


def _leading_encoders(
    first_round: list[Method],
    candidates: Candidates,
    options: CompareOptions,
    ranking: Ranking | None,
) -> set[str]:
    """Return the labels of the encoders with a method that cannot be told from the best.

    The label "" is always among them, since its methods have no encoder to choose.
    """
    by_name = {str(method): method for method in first_round if not method.learner}
    if not by_name:
        return {method.encoder for method in candidates.methods} | {""}
    leading = ranking.level_with_best(by_name) if ranking else list(by_name)[:1]
    encoders = {by_name[name].encoder for name in leading} | {""}
    if options.keep and not any(method.encoder in encoders for method in candidates.keepable):
        encoders |= {method.encoder for method in candidates.keepable}
    return encoders


def _leaders(
    probes: list[Method],
    candidates: Candidates,
    options: CompareOptions,
    ranking: Ranking,
    most: int,
) -> list[Method]:
    """Return the probes to fine-tune: the best, and any that cannot be told from it.

    Only a probe can centre its languages, so a centred one stands for its plain zero-shot.
    """
    keepable = {str(method): method for method in probes if method in candidates.keepable}
    if options.keep:
        best = [keepable[name] for name in ranking.ranked(keepable)[:1]]
        return [
            part
            for method in best
            if not STRATEGIES[method.strategy].centred
            for part in method.parts
        ]
    single = [name for name in ranking.ranked(keepable) if keepable[name].parts == [keepable[name]]]
    leaders = []
    for name in ranking.level_with_best(single) if single else []:
        method = keepable[name]
        leaders.append(
            method.with_strategy("zero-shot") if STRATEGIES[method.strategy].centred else method
        )
    return [method for method in dict.fromkeys(leaders) if method in probes][:most]
