"""Monolingual text for back-translation that is in no training, validation or test set."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import stream_lines, visible_files
from pivotlab.core.scratch import scratch_folder
from pivotlab.core.varieties import any_language
from pivotlab.engines.model.conventions import detokenise, in_study_script, match_key
from pivotlab.translation.corpus.building import SOURCES
from pivotlab.translation.corpus.layout import read_testset, sides
from pivotlab.translation.corpus.ordering import in_seeded_order
from pivotlab.translation.corpus.sources.source import ParallelSource
from pivotlab.translation.remedies.baseline import Baseline

FOLDER = Path("inputs", "monolingual")


def own_files(languages: Sequence[str]) -> dict[str, Path]:
    """Return the user's file for each language, reading each to find errors before training."""
    found: dict[str, Path] = {}
    for path in visible_files(FOLDER) if FOLDER.is_dir() else []:
        code = any_language(path.stem)
        if path.suffix.lower() != ".txt" or code not in languages or code in found:
            raise PivotlabError(
                f"{path} must be named like de.txt, one file per language in testsets.languages"
            )
        with_text = sum(1 for line in stream_lines(path) if line.strip())  # reads to the end
        if not with_text:
            raise PivotlabError(f"{path} holds no text")
        found[code] = path
    return found


def monolingual(baseline: Baseline, weak: Sequence[str], lines: int) -> dict[str, list[str]]:
    """Sample unseen lines by language, from the user's file or else from the corpus's sources."""
    languages = list(baseline.corpus_facts["pairs"])
    files = own_files(languages)
    wanted = list(dict.fromkeys([*weak, *files]))
    if not lines:
        return {code: [] for code in wanted}
    corpus = baseline.corpus
    sources: list[ParallelSource] = []
    if any(code not in files for code in weak):
        quotas = {code: corpus.quota(code) + 2 * lines for code in languages}
        for name in corpus.sources:
            sources += SOURCES[name](replace(corpus, quotas=quotas), languages)
    testsets = [read_testset(baseline.data / "testsets", split) for split in ("valid", "test")]

    def sample(code: str) -> list[str]:
        seen = _seen(baseline.data / "corpus", testsets, code)
        read = partial(_rows, code, files.get(code), sources)
        found = []
        with (
            scratch_folder() as scratch,
            closing(in_seeded_order(read, corpus.seed, 4 * lines, scratch / "order")) as rows,
        ):
            for row in rows:
                is_tokenised, text = row.source, row.other
                if is_tokenised:
                    text = detokenise(text, code, corpus.convention)
                if match_key(text) not in seen:
                    found.append(text)
                if len(found) == lines:
                    break
        return found

    return {code: sample(code) for code in wanted}


def _seen(corpus: Path, testsets: list[dict[str, list[str]]], code: str) -> set[str]:
    """Return the match keys of a language's lines in the corpus and the test sets, and ""."""
    keys = {""}
    for split in ("train", "valid"):
        _, path = sides(corpus / split, code)
        keys.update(map(match_key, stream_lines(path)))
    for testset in testsets:
        keys.update(map(match_key, testset.get(code, [])))
    return keys


def _rows(
    code: str, file: Path | None, sources: list[ParallelSource]
) -> Iterator[tuple[int, str, str]]:
    """Yield a language's lines as rows for `in_seeded_order`, with an empty English side.

    In place of its source's number, a row says whether its text is tokenised.
    """
    if file:
        for line in stream_lines(file):
            yield 0, "", in_study_script(line, code)
        return
    for source in sources:
        if source.language == code:
            for _, text in source.pairs:
                yield source.tokenised, "", in_study_script(text, code)
