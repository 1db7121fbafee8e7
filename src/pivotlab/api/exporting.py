"""Writing the classifiers that `compare` kept as ONNX."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from pivotlab.classification.data.examples import Example
from pivotlab.classification.data.user.examples import naming_columns
from pivotlab.classification.serving.deployment import Deployment, file_sizes
from pivotlab.classification.serving.onnx_export import (
    AGREEMENT,
    ENOUGH,
    EXPORT,
    OTHER,
    Checked,
    Exporter,
    classifiers_by_language,
)
from pivotlab.classification.serving.runs import SavedRun
from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import UTF8
from pivotlab.core.varieties import find_group
from pivotlab.runtime.console import log
from pivotlab.userfiles.run_folder import RunFolder, result_files
from pivotlab.userfiles.tables import comma_list
from pivotlab.userfiles.texts import open_texts, rereadable


def export(
    run: str | Path,
    out: str | Path,
    *,
    check: str | Path | None = None,
    languages: str | Sequence[str] = (),
    encoding: str = UTF8,
) -> list[Checked]:
    """Write a run's classifiers to `out` as ONNX, to be run with onnxruntime and tokenizers.

    `languages` are those to export, by default all. `other` stands for any that the run does not
    list. Each classifier is compared with the scored model on the texts in the file `check`, or
    else on generated phrases. Return the result of each such check.
    """
    saved = SavedRun.open(run)
    deployment = Deployment.load(saved.model, exact=True)
    _remove_compiled_script(Path(out))
    folder = RunFolder(out, "export", saved.model, result_files(saved.folder), check)

    known = list(dict.fromkeys([*saved.languages, deployment.source]))
    wanted = [x if x == OTHER else find_group(x, known) for x in comma_list(languages)]
    chosen = ["" if language == OTHER else language for language in wanted or [*known, OTHER]]
    classifiers = classifiers_by_language(deployment, chosen)
    given = _read_examples(saved, Path(check), encoding, [*known, *chosen]) if check else []
    with folder.writing() as scratch:
        exporter = Exporter(deployment, len(comma_list(saved.columns.text)), scratch)
        checks = exporter.write(classifiers, given)
        megabytes = sum(file_sizes(scratch).values()) / 1e6
    for checked in checks:
        log.info("%s", _described(checked))
    log.info("Wrote %s MB to %s. Its README.md shows how to run it", f"{megabytes:,.0f}", out)
    return checks


def _remove_compiled_script(out: Path) -> None:
    """Remove what Python has left in an earlier export by importing its script."""
    try:
        EXPORT.read(out)
    except PivotlabError:
        return
    for compiled in out.glob("__pycache__/classify.*.pyc"):
        compiled.unlink()


def _read_examples(saved: SavedRun, file: Path, encoding: str, known: list[str]) -> list[Example]:
    """Read a file's examples. A row's language is `OTHER` if it names none, and "" if unlisted."""
    columns, examples = replace(saved.columns, label=""), []
    with rereadable(file) as path:
        with naming_columns():
            table = open_texts(path, columns.fields, encoding)
        for row in table:
            example, named = columns.example(row), columns.language_of(row)
            if example is None:
                continue
            language = find_group(named, known) if named else OTHER
            if named and language not in known:
                language = ""
            examples.append(replace(example, language=language))
    if not examples:
        raise PivotlabError(f"{file} has no texts to check the export on")
    return examples


def _described(checked: Checked) -> str:
    texts = "of your texts" if checked.texts == "given" else "generated phrases"
    text = (
        f"{checked.method}, in {checked.precision}, gives the scored model's label for "
        f"{checked.agreement:.1f}% of {checked.n:,} {texts}. No probability differs by more than "
        f"{checked.largest_difference:.4f}."
    )
    if checked.precision == "int8":
        return text
    if checked.texts == "given" and checked.n >= ENOUGH:
        return f"{text} In int8 it repeated less than {AGREEMENT}% of the labels."
    return f"{text} With {ENOUGH} or more texts in --check, int8 is tried: a quarter of the size."
