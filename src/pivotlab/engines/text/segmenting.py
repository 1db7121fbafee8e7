"""Taking a job's texts apart into segments for an engine, and putting its outputs together."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain

from pivotlab.engines.jobs import Output, Segment, Translation, TranslationCounts, TranslationJob
from pivotlab.engines.text.sentences import join_sentences, split_sentences
from pivotlab.engines.text.spans import (
    Sentence,
    code_lines,
    find_spans,
    has_words,
    hide_spans,
    margins,
)

Outputs = Mapping[Segment, Output]


@dataclass(frozen=True)
class _Line:
    """The sentences of a line, between the parts that stay as they are."""

    before: str
    sentences: Sequence[Sentence] = ()
    after: str = ""


class SegmentedJob:
    """A job's texts as lines of sentences.

    With `protect`, no text is lost: spans such as addresses bypass the engine, as do indentation,
    fenced code and a line without words, and a sentence that gets no translation stays as it is.
    With `whole`, each text is one segment. With `untouched`, nothing is translated.
    """

    def __init__(
        self, job: TranslationJob, splitter: str | None, protect: bool, whole: bool, untouched: bool
    ) -> None:
        self._job = job
        self._splitter = splitter
        self._protect = protect
        self._whole = whole
        self._lines = {
            text: [_Line(text)] if untouched else self._lines_of(text)
            for text in dict.fromkeys(job.texts)
        }

    def wanted(self, outputs: Outputs) -> Iterator[Segment]:
        """Yield the segments that are still needed, given the `outputs` so far."""
        for line in chain.from_iterable(self._lines.values()):
            for sentence in line.sentences:
                for segment in self._segments(sentence, outputs):
                    if segment not in outputs:
                        yield segment

    def assembled(self, outputs: Outputs) -> Translation:
        """Put the outputs for all segments together into the job's translation."""
        result = Translation()
        for index, text in enumerate(self._job.texts):
            lines = []
            counts = TranslationCounts()
            for line in self._lines[text]:
                translations = []
                for sentence in line.sentences:
                    translation = self._translated(sentence, outputs, counts)
                    translations.append(translation)
                    result.sentences.append((sentence.original, translation))
                joined = join_sentences(translations, self._job.target)
                lines.append(line.before + joined + line.after)
            result.texts.append("\n".join(lines))
            result.counts.add(counts)
            if counts.has_faults:
                result.faults[index] = counts
        return result

    def _lines_of(self, text: str) -> list[_Line]:
        lines = [text] if self._whole else text.split("\n")
        if not self._protect:
            return [_Line("", self._sentences(line) if line.strip() else ()) for line in lines]
        code = code_lines(lines)
        return [
            _Line(line) if index in code else self._protected(line)
            for index, line in enumerate(lines)
        ]

    def _protected(self, line: str) -> _Line:
        if not has_words(hide_spans(line)):
            return _Line(line)
        before, text, after = margins(line)
        if self._whole:  # a saved translation has the list mark too
            before = line.removesuffix(line.lstrip())
            text = line.strip()
        return _Line(before, self._sentences(text), after)

    def _sentences(self, line: str) -> list[Sentence]:
        if self._whole:
            return [Sentence((line.strip(),))]
        if not self._protect:
            return [Sentence((part,)) for part in self._split(line)]
        spans = iter(find_spans(line))
        return [Sentence.of(part, spans) for part in self._split(hide_spans(line))]

    def _split(self, line: str) -> list[str]:
        line = " ".join(line.split())
        if not self._splitter:
            return [line]
        return split_sentences(line, self._job.source, self._splitter)

    def _segments(self, sentence: Sentence, outputs: Outputs) -> list[Segment]:
        """Return a sentence as one segment or, if its output has lost a span, as its pieces."""
        if self._protect and not sentence.pieces:
            return []
        segment = Segment(sentence.masked, *self._job.direction)
        if segment in outputs and sentence.restored(outputs[segment].text) is None:
            return [Segment(piece, *self._job.direction) for piece in sentence.pieces]
        return [segment]

    def _translated(self, sentence: Sentence, outputs: Outputs, counts: TranslationCounts) -> str:
        """Return a sentence's translation, and add it and its faults to `counts`."""
        found = {segment.text: outputs[segment] for segment in self._segments(sentence, outputs)}
        counts.sentences += 1
        for output in found.values():
            counts.add(output.counts)
        if not all(output.text for output in found.values()):
            counts.failed += 1
        whole = found.get(sentence.masked)
        if whole and (whole.text or not self._protect):
            return sentence.restored(whole.text) or ""
        if found and not whole:
            counts.broken_spans += 1
        return sentence.joined({text: output.text for text, output in found.items() if output.text})
