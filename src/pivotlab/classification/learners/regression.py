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
    """Raise C until the held-out log loss stops falling, and return the best.

    An example and its translations stay in one fold, so that no label leaks between folds.
    """
    cs = sorted(settings.c)
    ids, group = np.unique([example.id for example in labelled.examples], return_inverse=True)
    rank = np.random.default_rng(seed).permutation(len(ids))[group]
    fold = rank % settings.folds
    used = rank < len(ids) * (settings.tuned_on or math.inf) / len(rank)

    def losses(train: Features, test: Features) -> Iterator[float]:
        for head in _heads(train, cs):
            found = zip(test.examples, head.probabilities(test.examples, test.rows), strict=True)
            # A label that this fold never trained on says nothing about C.
            yield -sum(math.log(max(p[row.label], 1e-12)) for row, p in found if row.label in p)

    by_fold = []
    for number in np.unique(fold[used]):
        train = labelled.subset(used & (fold != number))
        if len({example.label for example in train.examples}) > 1:
            by_fold.append(losses(train, labelled.subset(used & (fold == number))))
    best, lowest = cs[0], math.inf
    if len(cs) > 1 and by_fold:
        for c, *fold_losses in zip(cs, *by_fold, strict=True):
            if sum(fold_losses) >= lowest:
                break
            best, lowest = c, sum(fold_losses)
    return best
