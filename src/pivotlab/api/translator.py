"""Translating a user's texts and files."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path

from pivotlab.classification.data.user.examples import naming_columns
from pivotlab.core.errors import PivotlabError, UntranslatedError
from pivotlab.core.files import UTF8
from pivotlab.core.manifests import Format
from pivotlab.core.varieties import group_names, language_tag, without_region
from pivotlab.engines.decoding import DEFAULT_ENGINE, EngineName, from_options
from pivotlab.engines.engine import Engine
from pivotlab.engines.faults import Faults
from pivotlab.engines.jobs import TranslationJob
from pivotlab.engines.missing import allowing_missing, try_all
from pivotlab.engines.registry import open_engine
from pivotlab.engines.tables import TableTexts
from pivotlab.runtime.console import log, progress
from pivotlab.translation.remedies.registry import require_decoder, with_remedy
from pivotlab.translation.remedies.settings import WEIGHT
from pivotlab.userfiles.formats import SUFFIXES, sheet_of
from pivotlab.userfiles.output import names_folder, output_file, text_output, write_rows
from pivotlab.userfiles.run_folder import RunFolder
from pivotlab.userfiles.tables import comma_list, language_list
from pivotlab.userfiles.texts import Lines, open_texts, rereadable

TRANSLATED_FILES = Format("translated files", 1)


class Translator:
    """Translates texts and files in any direction of one engine, which is loaded once.

    `model` is a hub id, a folder, an engine file, or a function of texts, source and target. With
    `split`, each line is translated sentence by sentence. `remedy` counters off-target output:
    "pivot", or "contrastive" with the weight `contrast`. With `shortlist`, a model that pivotlab
    trained writes only subwords of the target language and of the source text, which is faster.
    """

    def __init__(
        self,
        model: EngineName = DEFAULT_ENGINE,
        *,
        beam: int = 4,
        split: bool = True,
        backend: str = "ctranslate2",
        precision: str = "float32",
        remedy: str | None = None,
        contrast: float = WEIGHT,
        shortlist: bool = False,
    ) -> None:
        require_decoder(remedy := remedy and remedy.lower(), contrast)
        self._model, self._remedy = model, (remedy, contrast)
        self._runtime, self._decoding = from_options(
            backend, precision, beam, split, protect=True, shortlist=shortlist
        )

    def translate(self, texts: Sequence[str], source: str, target: str) -> list[str]:
        """Translate a list of texts, preserving line breaks, indentation and empty texts.

        If any gets no translation, raise an `UntranslatedError` that holds the others.
        """
        if isinstance(texts, str | Mapping) or hasattr(texts, "columns"):
            raise PivotlabError("translate takes a list of texts, not a single string or a table")
        if without_region(source) == without_region(target):
            return list(texts)
        job = TranslationJob(list(texts), language_tag(source), language_tag(target))
        (result,) = self._engine.translate([job], self._decoding)
        faults = Faults(f"Into {without_region(target)}")
        faults.add(job, result, lambda index: f"text {index + 1}")
        faults.warn()
        if faults.untranslated:
            indices = [index for index, counts in result.faults.items() if counts.failed]
            raise UntranslatedError(faults.untranslated, result.texts, sorted(indices))
        return result.texts

    def translate_file(
        self,
        file: str | Path,
        out: str | Path | None = None,
        *,
        to: str | Sequence[str],
        source: str | None = None,
        text: str | Sequence[str] = "text",
        language_column: str = "language",
        encoding: str = UTF8,
        dry_run: bool = False,
    ) -> None:
        """Translate a file's lines, or the `text` columns of a table, to `out` or standard output.

        With several targets, or a slash at its end, `out` is a folder. A row's language column
        overrides `source`. A dry run only checks the file, and lists what saved translations lack.
        If any line gets no translation, an `UntranslatedError` follows once the output is written.
        """
        # Each target keeps its region for the engine, but is named without it where that is clear.
        targets = {name: tag for tag, name in group_names(language_list(to)).items()}
        if not targets or not (names := comma_list(text)) or (len(targets) > 1 and not out):
            raise PivotlabError("Give one language with --to, or several and a folder as --out")
        with rereadable(Path(file)) as path:
            with naming_columns():
                texts = TableTexts(
                    open_texts(path, names, encoding), names, language_column, source
                )
            sources, named = Counter(map(texts.language, texts.table)), sheet_of(path)[0]
            directions = [(x, y) for x in sources for y in targets.values() if texts.differ(x, y)]
            if not directions and set(sources) - {""}:
                raise PivotlabError(f"The source and the target are both {next(iter(targets))}")
            files = {x: f"{named.stem}.{x}{named.suffix or '.txt'}" for x in targets}
            run = destination = None
            inputs = path, self._model, self._engine.files()
            if out and (len(targets) > 1 or names_folder(out)):
                run = RunFolder(out, "translate", inputs, adds=list(files.values()))
            else:
                destination = output_file(out, sources.total(), inputs)
                if isinstance(texts.table, Lines) and Path(out or "").suffix.lower() in SUFFIXES:
                    raise PivotlabError(f"{file} is plain text, so --out cannot be a table")
            self._engine.require(directions)
            if self._engine.uses_saved(directions):
                with allowing_missing(dry_run):
                    self._require_saved(texts, list(targets.values()))
            if dry_run:
                return
            if texts.code:
                log.info("%d lines are fenced code, and stay as they are", len(texts.code))
            if run:
                with run.writing() as folder:
                    faults = [
                        self._write(texts, name, tag, folder / files[name], sources.total())
                        for name, tag in targets.items()
                    ]
                    TRANSLATED_FILES.write(folder, command="translate", model=self._engine.name)
            else:
                ((name, tag),) = targets.items()
                faults = [self._write(texts, name, tag, destination, sources.total())]
        if untranslated := [x.untranslated for x in faults if x.untranslated]:
            kept = "Finished translations are kept, so another run asks only for these."
            raise UntranslatedError(" ".join([*untranslated, kept]))

    @cached_property
    def _engine(self) -> Engine:
        return with_remedy(open_engine(self._model, self._runtime), *self._remedy)

    def _require_saved(self, texts: TableTexts, targets: list[str]) -> None:
        jobs = (x.job for tag in targets for _, groups in texts.chunks(tag) for x in groups)
        try_all(lambda job: self._engine.require_saved(job, self._decoding), jobs)

    def _write(
        self, texts: TableTexts, name: str, tag: str, out: Path | None, total: int
    ) -> Faults:
        faults = Faults(f"Into {name}")

        def rows() -> Iterator[list[object]]:
            with progress(f"Translating into {name}", total) as bar:
                for chunk, groups in texts.chunks(tag):
                    for cells in groups:
                        (result,) = self._engine.translate([cells.job], self._decoding)
                        texts.fill(cells, result.texts, name)
                        faults.add(cells.job, result, cells.place)
                    yield from (row.values for row in chunk)
                    bar.update(len(chunk))

        if isinstance(texts.table, Lines):
            with text_output(out) as output:
                output.writelines(f"{line}\n" for (line,) in rows())
        else:
            write_rows(out, texts.table, [], rows())
        faults.warn()
        return faults
