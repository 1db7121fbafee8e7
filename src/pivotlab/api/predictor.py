"""Labelling new text with the strategies that `compare` kept."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from pivotlab.api.file_prediction import FileOptions, FilePrediction
from pivotlab.classification.data.examples import Example
from pivotlab.classification.data.user.examples import Columns, naming_columns
from pivotlab.classification.serving.deployment import Deployment
from pivotlab.classification.serving.labeller import Answer, Labeller, NewText, without_translation
from pivotlab.classification.serving.labeller import Prediction as Prediction
from pivotlab.classification.serving.runs import SavedRun
from pivotlab.core.cells import as_text, column_key
from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import UTF8
from pivotlab.engines.decoding import EngineName, engine_list
from pivotlab.runtime.console import log
from pivotlab.userfiles.in_memory import as_table, has_columns
from pivotlab.userfiles.tables import comma_list
from pivotlab.userfiles.texts import open_texts, rereadable

if TYPE_CHECKING:
    import pandas as pd

# A list of examples or of rows as dictionaries, a dictionary of columns, a DataFrame or a dataset.
Texts = Iterable[str | Sequence[str] | Mapping[str, Any]] | Mapping[str, Any]
Languages = str | Iterable[str | None] | None  # one for all examples, or one for each


class Predictor:
    """Labels new text with the strategy that `compare` saved for the text's language.

    `run` is the output folder of `compare`. Each of its models is loaded once, when a text needs
    it. `detector` replaces the default language identifier with lid218e or a fastText file. With
    `exact`, classifiers run as they were scored, and not as their faster int8 copies. `engine`
    gives again each engine file or function that the kept methods translate with.

    A pickle holds these arguments and no model, so the run folder must be there when it is loaded.
    """

    def __init__(
        self,
        run: str | Path,
        *,
        detector: str | Path | None = None,
        exact: bool = False,
        engine: EngineName | Sequence[EngineName] = (),
    ) -> None:
        saved, engines = SavedRun.open(run), engine_list(engine)
        self._columns = saved.columns
        self._labeller = Labeller(saved, Deployment.load(saved.model, exact, engines), detector)
        # With absolute paths, a pickle can be loaded from any working directory.
        self._arguments: dict[str, Any] = {
            "run": saved.folder.absolute(),
            "detector": _absolute(detector),
            "exact": exact,
            "engine": [_absolute(name) for name in engines],
        }

    def __reduce__(self) -> tuple[Callable[[], Self], tuple[()]]:
        return partial(type(self), **self._arguments), ()

    @property
    def classes_(self) -> NDArray[np.str_]:
        """The labels, sorted, as the columns of `predict_proba` are. Multiple choice has none."""
        if self._columns.choices:
            raise AttributeError("A run for multiple choice has no classes")
        return np.array(self._labeller.deployment.labels())

    def predict(
        self, texts: Texts, language: Languages = None, *, min_probability: float = 0
    ) -> list[Prediction]:
        """Return a prediction for each example, identifying its language unless one is given.

        An example is a text, a pair of texts, or a question's texts followed by its candidates.
        `texts` may also be a DataFrame, a Hugging Face dataset, a dictionary of columns or a list
        of dictionaries, with the columns that `compare` was given. `language` is one language, or
        a list with one for each example. A row's language column takes precedence over it.
        """
        return [best for (best,) in self.top(texts, 1, language, min_probability=min_probability)]

    def top(
        self, texts: Texts, n: int, language: Languages = None, *, min_probability: float = 0
    ) -> list[list[Prediction]]:
        """Return each example's `n` likeliest labels, or all if it has fewer, best first."""
        _require_limits(n, min_probability)
        answers = self._answers(texts, language, min_probability)
        return [answer.top(n, min_probability) for answer in answers]

    def predict_proba(self, texts: Texts, language: Languages = None) -> NDArray[np.float64]:
        """Return the probabilities, with a row for each example and a column for each class.

        The columns follow `classes_`. An example that gets no prediction has a row of NaN.
        """
        if self._columns.choices:
            raise PivotlabError(
                "A run for multiple choice has no classes. `top` gives each candidate's probability"
            )
        labels = self._labeller.deployment.labels()
        answers = self._answers(texts, language, min_probability=0)
        probabilities = np.full((len(answers), len(labels)), np.nan)
        for place, answer in enumerate(answers):
            if answer.probabilities is not None:
                probabilities[place] = [answer.probabilities.get(label, 0) for label in labels]
        return probabilities

    def predict_file(
        self,
        file: str | Path,
        out: str | Path | None = None,
        *,
        source: str | None = None,
        text: str | Sequence[str] | None = None,
        label: str | None = None,
        choices: str | Sequence[str] | None = None,
        language_column: str | None = None,
        top: int = 1,
        min_probability: float = 0,
        encoding: str = UTF8,
        dry_run: bool = False,
    ) -> "pd.DataFrame | None":
        """Write the file's rows with a prediction added, to `out` or to standard output.

        Columns have the names that `compare` was given, unless others are given here. `top` adds
        the next likeliest labels. A label below `min_probability` is left empty. A dry run only
        checks the file, and lists what saved translations lack. If a row needs a translation and
        gets none, it has no prediction, and an `UntranslatedError` follows the output.

        If the file has labels, return each language's scores in percent, with 95% intervals,
        beside those that `compare` expected. Otherwise return None.
        """
        _require_limits(top, min_probability)
        columns = self._file_columns(text, label, choices, language_column)
        options = FileOptions(columns, source or "", top, min_probability)
        required = [*columns.fields, *filter(None, [language_column, label])]
        with rereadable(Path(file)) as path:
            with naming_columns():
                table = open_texts(path, required, encoding)
            return FilePrediction(self._labeller, table, options).run(out, dry_run)

    def _file_columns(
        self,
        text: str | Sequence[str] | None,
        label: str | None,
        choices: str | Sequence[str] | None,
        language: str | None,
    ) -> Columns:
        """Return the run's columns, with the names that the caller has given in their place."""
        trained = self._columns
        columns = Columns(
            text=text or trained.text,
            label=label or "",
            language=language or trained.language,
            choices=choices or trained.choices,
        )
        same_texts = len(comma_list(columns.text)) == len(comma_list(trained.text))
        if not same_texts or bool(columns.choices) != bool(trained.choices):
            raise PivotlabError(
                f"This run's examples have the fields {', '.join(trained.fields)}. "
                "Name matching columns with --text and --choices"
            )
        taken = [column_key(name) for name in (*columns.fields, columns.language)]
        if label or column_key(trained.label) in taken:
            return columns
        return replace(columns, label=trained.label)

    def _answers(self, texts: Texts, language: Languages, min_probability: float) -> list[Answer]:
        labeller = self._labeller
        read = self._read(texts)
        new_texts = [
            NewText(text.example, labeller.language_group(text.language or given))
            for text, given in zip(read, _for_each(language, len(read)), strict=True)
        ]
        languages = {text.language for text in new_texts if text.example}
        labeller.require_languages(languages, min_probability)
        answers = labeller.answers(new_texts)
        labeller.warn_of_long_texts()
        untranslated = [
            f"text {number}" for number, answer in enumerate(answers, 1) if answer.is_untranslated
        ]
        if untranslated:
            log.warning("%s", without_translation(untranslated))
        return answers

    def _read(self, texts: Any) -> list[NewText]:
        """Return the examples, each with the language that its row names, if it names one."""
        if isinstance(texts, str):
            texts = [texts]
        if not has_columns(texts):
            texts = list(texts)
            if not any(isinstance(item, Mapping) for item in texts):
                return [NewText(self._example(item), "") for item in texts]
        columns = self._columns
        table = as_table("the texts", texts, columns.fields, columns.fields)
        return [NewText(columns.example(row), columns.language_of(row)) for row in table]

    def _example(self, item: str | Sequence[str]) -> Example | None:
        if isinstance(item, str) or not isinstance(item, Iterable):
            item = [item]
        fields = tuple(as_text(value).strip() for value in item)
        texts = len(comma_list(self._columns.text))
        candidates = len(fields) - texts
        fits = candidates >= 2 if self._columns.choices else candidates == 0
        if not fits:
            raise PivotlabError(f"Each example needs {', '.join(self._columns.fields)}")
        example = Example("", fields[:texts], "", fields[texts:])
        return example if example.has_text else None


def _absolute(name: EngineName | None) -> EngineName | None:
    """Return the absolute path of a file or folder, and anything else, such as a hub id, as is."""
    if isinstance(name, str | Path) and name and Path(name).exists():
        return Path(name).absolute()
    return name


def _for_each(language: Languages, examples: int) -> list[str]:
    """Return the language that the caller gave for each example, which is empty if none was."""
    if language is None or isinstance(language, str):
        return [language or ""] * examples
    given = [as_text(code).strip() for code in language]
    if len(given) != examples:
        raise PivotlabError(
            f"There are {len(given)} languages for {examples} examples. Give one language for "
            "all examples, or one for each"
        )
    return given


def _require_limits(top: int, min_probability: float) -> None:
    if top < 1 or not 0 <= min_probability <= 1:
        raise PivotlabError("--top must be at least 1, and --min-probability between 0 and 1")
