"""Finding the language of each new example, and labelling it with that language's method."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from heapq import nlargest
from pathlib import Path

from pivotlab.classification.data.examples import Example, Probabilities, all_fields
from pivotlab.classification.serving.deployment import Deployment
from pivotlab.classification.serving.runs import SavedRun
from pivotlab.core.errors import PivotlabError
from pivotlab.core.varieties import any_language, find_group
from pivotlab.engines.jobs import TranslationJob
from pivotlab.engines.missing import try_all
from pivotlab.runtime.console import log
from pivotlab.translation.scoring.detection.detector import Identifier


@dataclass(frozen=True)
class Prediction:
    """The predicted label of a text, its probability, and the text's given or identified language.

    For multiple choice, `label` is the chosen candidate's text. It is None for an empty text, for
    one that got no translation or is identified as a language that the engine cannot translate,
    and below `min_probability`.
    """

    label: str | None
    probability: float | None
    language: str | None


@dataclass(frozen=True)
class NewText:
    """An example to label, which is None if its text is empty."""

    example: Example | None
    language: str  # empty if the user gave none


@dataclass(frozen=True)
class Answer:
    """What the kept method made of a `NewText`."""

    example: Example | None
    language: str | None  # given or identified; None for an empty text
    probabilities: Probabilities | None = None
    is_untranslated: bool = False  # whether it needed a translation, and the engine gave none

    def top(self, count: int, min_probability: float) -> list[Prediction]:
        """Return the likeliest labels, best first. Without probabilities, one empty prediction."""
        if self.example is None or self.probabilities is None:
            return [Prediction(None, None, self.language)]
        predictions = []
        for key in nlargest(count, self.probabilities, key=self.probabilities.__getitem__):
            label = self.example.choices[int(key)] if self.example.choices else key
            probability = round(self.probabilities[key], 4)
            shown = label if probability >= min_probability else None
            predictions.append(Prediction(shown, probability, self.language))
        return predictions


@dataclass
class Labeller:
    """A run's kept methods, with the language identifier that chooses among them."""

    run: SavedRun
    deployment: Deployment
    detector: str | Path | None  # None for the default identifier

    @cached_property
    def _identifier(self) -> Identifier:
        from pivotlab.translation.scoring.detection.building import choose_identifier

        return choose_identifier(self.detector, self.run.languages)

    def language_group(self, spelling: str) -> str:
        """Return the run's name for a language that the user has spelt."""
        return find_group(spelling, self.run.languages)

    def answers(self, texts: Sequence[NewText]) -> list[Answer]:
        examples, languages = self._with_languages(texts)
        possible = set(filter(self.deployment.serves, set(languages.values())))
        served = [place for place in examples if languages[place] in possible]
        found = self.deployment.probabilities(
            [examples[place] for place in served], [languages[place] for place in served]
        )
        answers = [Answer(text.example, languages.get(place)) for place, text in enumerate(texts)]
        for place, probabilities in zip(served, found, strict=True):
            answers[place] = Answer(
                examples[place], languages[place], probabilities, probabilities is None
            )
        return answers

    def _with_languages(
        self, texts: Sequence[NewText]
    ) -> tuple[dict[int, Example], dict[int, str]]:
        """Return the examples that are not empty and their languages, both by their places."""
        examples = {place: text.example for place, text in enumerate(texts) if text.example}
        languages = {place: texts[place].language for place in examples}
        unnamed = [place for place in examples if not languages[place]]
        if unnamed:
            joined = [" ".join(examples[place].fields) for place in unnamed]
            for place, language in zip(unnamed, self._identifier.languages(joined), strict=True):
                languages[place] = language or ""
        return examples, languages

    def warn_of_long_texts(self) -> None:
        """Count the texts, since the last such warning, that a classifier read only in part."""
        if self.deployment.too_long:
            log.warning(
                "%d texts are longer than the classifier reads; it saw their start",
                self.deployment.too_long,
            )
        self.deployment.too_long = 0

    def uses_saved_translations(self, languages: Collection[str]) -> bool:
        """Say whether texts in these languages may be looked up in saved translations."""
        possible = set(languages) - {""}
        if "" in languages:  # such a text may turn out to be in any of the run's languages
            possible.update(self.run.languages)
        return any(self.deployment.is_fixed(language) for language in possible)

    def require_saved(self, texts: Sequence[NewText]) -> None:
        """Raise one error for all the texts that saved translations lack."""
        deployment = self.deployment
        examples, languages = self._with_languages(texts)
        by_language = defaultdict(list)
        for place, example in examples.items():
            by_language[languages[place]].append(example)

        def require(language: str) -> None:
            job = TranslationJob(all_fields(by_language[language]), language, deployment.source)
            try_all(
                lambda engine: engine.require_saved(job, deployment.decoding),
                deployment.engines_for(language),
            )

        try_all(require, filter(deployment.serves, by_language))

    def require_languages(self, languages: Collection[str], min_probability: float) -> None:
        """Check that each language can be translated if needed, or, if it is "", identified."""
        deployment = self.deployment
        named = sorted(set(languages) - {""})
        lacking = [language for language in named if not deployment.serves(language)]
        if lacking:
            raise PivotlabError(
                f"This run keeps {deployment.method_for(lacking[0])}, and its engine does not "
                f"translate {', '.join(lacking)}"
            )
        directions = defaultdict(list)
        for language in named:
            for engine in deployment.engines_for(language):
                directions[engine].append((language, deployment.source))
        for engine, needed in directions.items():
            engine.require(needed)
        if "" in languages:
            self._require_identifiable(min_probability)

    def _require_identifiable(self, min_probability: float) -> None:
        """Refuse to identify languages if mistaking one of the run's would change a row's label."""
        known, deployment = self._identifier.known, self.deployment
        unknown = [language for language in self.run.languages if language not in known]
        if not unknown:
            return
        same_labels = same_probabilities = True
        for language in unknown:
            # A variety such as pt-BR is taken for its language, and any other for a known one.
            bare = any_language(language)
            for mistaken in [bare] if bare in known else known:
                if not deployment.labels_alike(language, mistaken):
                    same_labels = False
                if deployment.temperature_for(language) != deployment.temperature_for(mistaken):
                    same_probabilities = False

        fault = f"{', '.join(sorted(unknown))} cannot be identified"
        advice = "Give a language column, --from or --detector"
        if not same_labels:
            raise PivotlabError(f"{fault}. {advice}")
        if same_probabilities:
            log.warning("%s, so such rows get another language's name beside their label", fault)
        elif min_probability:
            raise PivotlabError(
                f"{fault}, and --min-probability needs each row's language, because probabilities "
                f"are calibrated for each language. {advice}"
            )
        else:
            log.warning(
                "%s. Such rows get the same label, but a probability that is calibrated for "
                "another language. %s",
                fault,
                advice,
            )


def without_translation(places: Iterable[str]) -> str:
    return f"The engine gave no translation, so there is no prediction, for {', '.join(places)}"
