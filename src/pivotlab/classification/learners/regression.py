"""Fitting a probe's head: logistic regression on feature vectors, with C cross-validated."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Self

import numpy as np
from numpy.typing import NDArray

from pivotlab.classification.data.examples import Example
from pivotlab.classification.learners.head import Head, Vectors
from pivotlab.classification.learners.settings import ProbeSettings
from pivotlab.classification.probabilities import likeliest

_LEVEL = 0.5  # points of held-out accuracy within which two values of C count as equally good


@dataclass(frozen=True)
class Features:
    """Examples with their vectors: a row for each example, or in multiple choice each candidate."""

    examples: Sequence[Example]
    rows: Vectors

    @property
    def rows_per_example(self) -> list[int]:
        return [len(example.inputs) for example in self.examples]

    def subset(self, chosen: NDArray[np.bool_]) -> Self:
        rows = self.rows[chosen.repeat(self.rows_per_example)]
        return type(self)(list(compress(self.examples, chosen)), rows)


def fit_head(labelled: Features, settings: ProbeSettings, seed: int) -> Head:
    return next(_heads(labelled, [_best_c(labelled, settings, seed)]))


def self_train(head: Head, labelled: Features, unlabelled: Features) -> Head:
    """Fit the head again, on the labelled examples and on its own labels for the others.

    It takes the more confident half of each predicted class in each language, so that no class or
    language crowds out the rest. Together they weigh as much as the labelled examples.
    """
    predicted = head.probabilities(unlabelled.examples, unlabelled.rows)
    guesses = [
        replace(example, label=likeliest(probabilities))
        for example, probabilities in zip(unlabelled.examples, predicted, strict=True)
    ]
    groups = defaultdict(list)
    for place, guess in enumerate(guesses):
        groups[guess.language, guess.label].append(place)
    is_confident = np.zeros(len(guesses), bool)
    for (_, label), places in groups.items():
        surest_first = np.argsort([-predicted[place][label] for place in places], kind="stable")
        is_confident[np.array(places)[surest_first[: math.ceil(len(places) / 2)]]] = True
    added = Features(guesses, unlabelled.rows).subset(is_confident)

    both = Features([*labelled.examples, *added.examples], np.vstack([labelled.rows, added.rows]))
    weights = np.ones(len(both.rows))
    weights[len(labelled.rows) :] = len(labelled.rows) / len(added.rows)
    assert head.c
    return next(_heads(both, [head.c], weights))


def _heads(
    labelled: Features, cs: Sequence[float], weights: NDArray[np.float64] | None = None
) -> Iterator[Head]:
    """Yield a head for each C, with warm starts. Candidates are classified as right or wrong."""
    from sklearn.linear_model import LogisticRegression

    examples = labelled.examples
    if examples[0].choices:
        labels = []
        targets = [
            int(str(index) == example.label)
            for example in examples
            for index in range(len(example.choices))
        ]
    else:
        labels = sorted({example.label for example in examples})
        targets = [labels.index(example.label) for example in examples]
    centre = labelled.rows.mean(axis=0)  # this speeds up convergence, and changes no solution
    model = LogisticRegression(max_iter=2000, warm_start=True)
    for c in cs:
        model.set_params(C=c).fit(labelled.rows - centre, targets, weights)
        weight, bias = model.coef_.T, model.intercept_ - model.coef_ @ centre
        if len(labels) == 2:  # scikit-learn gives only the second label's logit
            weight, bias = np.hstack([0 * weight, weight]), np.hstack([0 * bias, bias])
        yield Head(labels, np.array(weight, order="C"), bias, c)


def _best_c(labelled: Features, settings: ProbeSettings, seed: int) -> float:
    """Raise C until the held-out log loss stops falling, and return the best C so far.

    The best by accuracy is the smallest that is within half a point of the most accurate, since a
    stronger penalty costs nothing there and carries over better to other languages. An example and
    its translations stay in one fold, so that no label leaks between folds.
    """
    cs = sorted(settings.c)
    ids, group = np.unique([example.id for example in labelled.examples], return_inverse=True)
    rank = np.random.default_rng(seed).permutation(len(ids))[group]
    fold = rank % settings.folds
    used = rank < len(ids) * (settings.tuned_on or math.inf) / len(rank)

    def scores(train: Features, test: Features) -> Iterator[tuple[float, int]]:
        """Yield the log loss and the number of right answers for each C."""
        for head in _heads(train, cs):
            predicted = head.probabilities(test.examples, test.rows)
            found = list(zip((example.label for example in test.examples), predicted, strict=True))
            # A label that this fold never trained on says nothing about C.
            loss = -sum(math.log(max(p[label], 1e-12)) for label, p in found if label in p)
            yield loss, sum(likeliest(p) == label for label, p in found)

    by_fold = []
    for number in np.unique(fold[used]):
        train = labelled.subset(used & (fold != number))
        if len({example.label for example in train.examples}) > 1:
            by_fold.append(scores(train, labelled.subset(used & (fold == number))))
    if len(cs) == 1 or not by_fold:
        return cs[0]

    accuracies: dict[float, float] = {}
    lowest = math.inf
    for c, *of_folds in zip(cs, *by_fold, strict=True):
        loss = sum(fold_loss for fold_loss, _ in of_folds)
        if loss >= lowest:
            break
        accuracies[c], lowest = 100 * sum(right for _, right in of_folds) / used.sum(), loss
    if settings.tuned_for == "loss":
        return max(accuracies)
    return min(c for c in accuracies if accuracies[c] >= max(accuracies.values()) - _LEVEL)
