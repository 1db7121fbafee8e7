"""`score`: score existing translations in any number of directions."""

from dataclasses import asdict
from pathlib import Path

from pivotlab.analysis.translation.variation import long_form, variation, with_controls
from pivotlab.core.files import UTF8
from pivotlab.core.scratch import scratch_folder
from pivotlab.corpus.references import find_references
from pivotlab.report.facts import RunFacts
from pivotlab.scoring.directions import Text, score_directions
from pivotlab.scoring.hypotheses import find_hypotheses, samples
from pivotlab.scoring.user_inputs import in_utf8, optional_detector, score_settings
from pivotlab.userfiles.run_folder import RunFolder
from pivotlab.workflows.result import Result, finish


def score(
    references: str | Path,
    hypotheses: str | Path,
    out: str | Path,
    *,
    spbleu: str | None = None,
    comet: str | None = None,
    detector: str | None = None,
    text: Text = "raw",
    encoding: str = UTF8,
) -> Result:
    """Score translations against references, and write the tables and a report to `out`.

    `references` is a folder of line-aligned `<language>.txt` files. `hypotheses` holds
    `<src>-<tgt>.txt` files, or a folder of them for each system. BLEU and chrF++ are always
    computed; `spbleu`, `comet` and `detector` name the models for spBLEU, COMET and off-target
    rates. `text="retokenised"` scores the text as Tan and Monz did.
    """
    settings = score_settings(spbleu, comet, text)
    run = RunFolder(out, "score", references, hypotheses, spbleu, comet, detector)
    with run.writing() as folder, scratch_folder() as scratch:
        texts = find_references(in_utf8(Path(references), encoding, scratch / "references"))
        outputs = in_utf8(Path(hypotheses), encoding, scratch / "hypotheses")
        files = find_hypotheses(outputs, texts)
        settings.load_metrics()
        tables, checked = optional_detector(detector, texts, scratch)
        tables |= score_directions(settings, texts, files, checked)
        scores = long_form(tables["directions"], blocks=tables.pop("blocks"))
        tables["variation"] = variation(with_controls(scores))
        tables["samples"] = samples(texts, outputs)
        facts = RunFacts("score", score=asdict(settings), detector=detector)
        return finish(folder, Path(out), tables, facts)
