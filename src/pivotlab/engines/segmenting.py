"""Taking a job's texts apart into segments for an engine, and putting its outputs together."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from pivotlab.engines.jobs import Output, Segment, Translation, TranslationCounts, TranslationJob
from pivotlab.engines.layout import code_lines, margins
from pivotlab.engines.sentences import join_sentences, split_sentences
from pivotlab.engines.spans import Sentence, find_spans, has_words, hide_spans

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
        self._job, self._splitter, self._protect, self._whole = job, splitter, protect, whole
        self._lines = {
            text: [_Line(text)] if untouched else self._lines_of(text)
            for text in dict.fromkeys(job.texts)
        }

    def wanted(self, outputs: Outputs) -> Iterator[Segment]:
        """Yield the segments that are still needed, given the `outputs` so far."""
        lines = (line for lines in self._lines.values() for line in lines)
        for sentence in (sentence for line in lines for sentence in line.sentences):
            yield from (x for x in self._needed(sentence, outputs) if x not in outputs)

    def assembled(self, outputs: Outputs) -> Translation:
        result, target = Translation(), self._job.target
        for index, text in enumerate(self._job.texts):
            lines, counts = [], TranslationCounts()
            for line in self._lines[text]:
                found = [self._translated(x, outputs, counts) for x in line.sentences]
                pairs = zip(line.sentences, found, strict=True)
                result.sentences += [(x.joined({}), y) for x, y in pairs]
                lines.append(line.before + join_sentences(found, target) + line.after)
            result.texts.append("\n".join(lines))
            result.counts.add(counts)
            if counts != TranslationCounts(counts.sentences, pieces=counts.pieces):
                result.faults[index] = counts
        return result

    def _lines_of(self, text: str) -> list[_Line]:
        lines = [text] if self._whole else text.split("\n")
        if not self._protect:
            return [_Line("", self._sentences(line) if line.strip() else ()) for line in lines]
        code = code_lines(lines)
        return [_Line(x) if index in code else self._protected(x) for index, x in enumerate(lines)]

    def _protected(self, line: str) -> _Line:
        if not has_words(hide_spans(line)):
            return _Line(line)
        before, text, after = margins(line)
        if self._whole:  # a saved translation has the list mark too
            before, text = line[: len(line) - len(line.lstrip())], line.strip()
        return _Line(before, self._sentences(text), after)

    def _sentences(self, line: str) -> list[Sentence]:
        if self._whole:
            return [Sentence((line.strip(),))]
        hidden = hide_spans(line) if self._protect else line
        parts = [" ".join(hidden.split())]
        if self._splitter:
            parts = split_sentences(parts[0], self._job.source, self._splitter)
        spans = iter(find_spans(line) if self._protect else ())
        return [Sentence.of(x, spans) if self._protect else Sentence((x,)) for x in parts]

    def _segment(self, text: str) -> Segment:
        return Segment(text, *self._job.direction)

    def _needed(self, sentence: Sentence, outputs: Outputs) -> list[Segment]:
        """Return a sentence as one segment or, if that has lost a span, as its pieces."""
        if self._protect and not sentence.pieces:
            return []
        segment = self._segment(sentence.masked)
        if segment in outputs and sentence.restored(outputs[segment].text) is None:
            return list(map(self._segment, sentence.pieces))
        return [segment]

    def _translated(self, sentence: Sentence, outputs: Outputs, counts: TranslationCounts) -> str:
        found = {segment.text: outputs[segment] for segment in self._needed(sentence, outputs)}
        for output in found.values():
            counts.add(output.counts)
        counts.sentences += 1
        counts.failed += not all(output.text for output in found.values())
        whole = found.get(sentence.masked)
        if whole and (whole.text or not self._protect):
            return sentence.restored(whole.text) or ""
        counts.broken_spans += bool(found) and not whole
        return sentence.joined({text: output.text for text, output in found.items() if output.text})
