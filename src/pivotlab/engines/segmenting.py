"""Taking a job's texts apart into segments for an engine, and putting its outputs together."""

from collections.abc import Iterator, Mapping

from pivotlab.engines.jobs import Output, Segment, Translation, TranslationCounts, TranslationJob
from pivotlab.engines.sentences import join_sentences, split_sentences
from pivotlab.engines.spans import Sentence, find_spans, has_words, hide_spans

Outputs = Mapping[Segment, Output]
_Line = list[Sentence] | str  # a string stays as it is


class SegmentedJob:
    """A job's texts as lines of sentences.

    With `protect`, no text is lost: spans such as addresses bypass the engine, as does a line
    without words, and a sentence that gets no translation stays as it is. With `whole`, each text
    is one segment. With `untouched`, nothing is translated.
    """

    def __init__(
        self, job: TranslationJob, splitter: str | None, protect: bool, whole: bool, untouched: bool
    ) -> None:
        self._job, self._splitter, self._protect, self._whole = job, splitter, protect, whole
        self._lines: dict[str, list[_Line]] = {
            text: [text]
            if untouched
            else list(map(self._line, [text] if whole else text.split("\n")))
            for text in dict.fromkeys(job.texts)
        }

    def wanted(self, outputs: Outputs) -> Iterator[Segment]:
        """Yield the segments that are still needed, given the `outputs` so far."""
        lines = (line for lines in self._lines.values() for line in lines if isinstance(line, list))
        for sentence in (sentence for line in lines for sentence in line):
            yield from (x for x in self._needed(sentence, outputs) if x not in outputs)

    def assembled(self, outputs: Outputs) -> Translation:
        result, target = Translation(), self._job.target
        for index, text in enumerate(self._job.texts):
            lines, counts = [], TranslationCounts()
            for line in self._lines[text]:
                if isinstance(line, list):
                    found = [self._translated(x, outputs, counts) for x in line]
                    pairs = zip(line, found, strict=True)
                    result.sentences += [(x.joined({}), y) for x, y in pairs]
                    line = join_sentences(found, target)
                lines.append(line)
            result.texts.append("\n".join(lines))
            result.counts.add(counts)
            if counts != TranslationCounts(counts.sentences, pieces=counts.pieces):
                result.faults[index] = counts
        return result

    def _line(self, line: str) -> _Line:
        hidden = hide_spans(line) if self._protect else line
        if not line.strip():
            return ""
        if self._protect and not has_words(hidden):
            return line
        if self._whole:
            return [Sentence((line.strip(),))]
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
            text = sentence.restored(whole.text) or ""
            spans = find_spans(sentence.masked) if self._whole and self._protect else ()
            counts.broken_spans += any(span not in text for span in spans)
            return text
        counts.broken_spans += bool(found) and not whole
        return sentence.joined({text: output.text for text, output in found.items() if output.text})
