"""Load or train the language detector, and measure its accuracy on the references."""

import random
import shutil
from collections.abc import Collection
from itertools import islice
from pathlib import Path
from typing import Annotated

import pandas as pd

from pivotlab.core.files import stream_lines, write_lines
from pivotlab.core.languages import ENGLISH
from pivotlab.core.sampling import evenly_spaced
from pivotlab.core.settings import Count, Must, Section
from pivotlab.engines.model.conventions import detokenise
from pivotlab.runtime.cache import cached
from pivotlab.runtime.console import log
from pivotlab.runtime.downloads import fetch, read_pins
from pivotlab.runtime.local import fresh_processes
from pivotlab.translation.corpus.layout import CORPUS, read_testset, sides
from pivotlab.translation.scoring.detection.detector import (
    DETECTOR,
    LABEL,
    MIN_ACCURACY,
    WEIGHTS,
    FastText,
    Identifier,
    Langid,
    as_input,
)

_PINS = read_pins(__file__)


class DetectorSettings(Section):
    model: str | None = None  # lid218e or a fastText file; by default one is trained
    lines: Count = 2000  # lines of training text for each language
    # A language gets no off-target rate if accuracy on its references is below this percentage.
    min_accuracy: Annotated[float, Must(ge=0, le=100)] = MIN_ACCURACY


def build_detector(
    settings: DetectorSettings, corpus: Path, testsets: Path, out: Path
) -> pd.DataFrame:
    """Load the detector, or train one on training and validation text; return its accuracies."""
    test = read_testset(testsets, "test")
    if settings.model:
        return adopt_detector(settings.model, test, out, settings.min_accuracy)
    examples = _examples(settings.lines, corpus, read_testset(testsets, "valid"))

    def build(folder: Path) -> None:
        write_lines(folder / "examples.txt", examples)
        log.info("Training the language detector")
        with fresh_processes(1) as pool:
            pool.submit(_fit, folder).result()
        (folder / "examples.txt").unlink()

    weights = cached("detectors", __name__, examples, build) / WEIGHTS
    identifier = FastText(weights, lowercase=True)
    return _write_detector(identifier, "trained", test, out, settings.min_accuracy)


def open_identifier(model: str) -> FastText:
    """Load a language identifier: lid218e, a fastText file, or a pipeline's detector folder."""
    path = fetch(_PINS[model]) if model in _PINS else Path(model).expanduser()
    if path.is_dir():
        return FastText(path / WEIGHTS, DETECTOR.read(path)["lowercase"])
    return FastText(path, lowercase=False)


def adopt_detector(
    model: str, references: dict[str, list[str]], out: Path, min_accuracy: float = MIN_ACCURACY
) -> pd.DataFrame:
    """Make a detector of a pretrained identifier, and return its accuracy on the references."""
    return _write_detector(open_identifier(model), model, references, out, min_accuracy)


def choose_identifier(model: str | Path | None, expected: Collection[str]) -> Identifier:
    """Load the named identifier or, if none is named, py3langid's, which favours `expected`."""
    return open_identifier(str(model)) if model else Langid(expected)


def accuracy_table(
    identifier: Identifier, texts: dict[str, list[str]], min_accuracy: float = MIN_ACCURACY
) -> pd.DataFrame:
    """Return the percentage of each language's texts that the identifier recognises."""
    table = pd.DataFrame(
        {"language": code, "accuracy": identifier.share_in(lines, code), "n": len(lines)}
        for code, lines in texts.items()
    )
    return table.assign(reliable=table.accuracy >= min_accuracy)


def _write_detector(
    identifier: FastText,
    name: str,
    references: dict[str, list[str]],
    out: Path,
    min_accuracy: float,
) -> pd.DataFrame:
    """Write a detector folder, and return the accuracy on each language's references."""
    table = accuracy_table(identifier, references, min_accuracy)
    unreliable = list(table.language[~table.reliable])
    if unreliable:
        log.warning(
            "No off-target rate for %s: the language detector recognises under %g%% of their "
            "references",
            ", ".join(unreliable),
            min_accuracy,
        )
    out.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(identifier.weights, out / WEIGHTS)
    DETECTOR.write(
        out,
        model=name,
        lowercase=identifier.lowercase,
        reliable=list(table.language[table.reliable]),
        min_accuracy=min_accuracy,
    )
    return table


def _examples(count: int, corpus: Path, valid: dict[str, list[str]]) -> list[str]:
    """Return `count` labelled training lines per language, so that the detector favours none."""
    manifest = CORPUS.read(corpus)
    sizes, convention = manifest["pairs"], manifest["convention"]
    files = {code: sides(corpus / "train", code)[1] for code in sizes}
    files[ENGLISH] = sides(corpus / "train", max(sizes, key=sizes.get))[0]
    examples = []
    for code, path in files.items():
        lines = [detokenise(line, code, convention) for line in islice(stream_lines(path), count)]
        lines = evenly_spaced(lines + valid.get(code, []), count)
        labelled = [f"{LABEL}{code} {as_input(line)}" for line in lines]
        examples += [labelled[index % len(labelled)] for index in range(count)]
    random.Random(0).shuffle(examples)
    return examples


def _fit(folder: Path) -> None:
    # Training is reproducible only on one thread, where fastText leaves nine tenths of its matrix
    # uninitialised. So run this in a fresh process, where the 64 MB matrix is allocated as zeros.
    import fasttext

    model = fasttext.train_supervised(
        str(folder / "examples.txt"),
        dim=32,
        bucket=500_000,
        minn=1,
        maxn=4,
        lr=0.8,
        epoch=8,
        thread=1,
        verbose=0,
    )
    model.save_model(str(folder / WEIGHTS))
