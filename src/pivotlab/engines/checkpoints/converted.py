"""A translation model as CTranslate2 loads it, shortlists included, made once in the work cache."""

from pathlib import Path

from pivotlab.core.files import read_json, write_lines
from pivotlab.engines.checkpoints.conversion import convert
from pivotlab.engines.model.shortlist import read_shortlists
from pivotlab.runtime.cache import cached
from pivotlab.runtime.checkpoints import Checkpoint
from pivotlab.runtime.console import log
from pivotlab.runtime.memory import weight_bytes


def converted(checkpoint: Checkpoint, precision: str) -> Path:
    """Return the folder of the converted model, which is made once, in the work cache."""

    def build(folder: Path) -> None:
        if weight_bytes(checkpoint.folder) > 100e6:  # a small model takes no time
            log.info("Converting %s for CTranslate2 in %s", checkpoint.name, precision)
        convert(checkpoint.folder, folder / "model", precision)
        shortlists = read_shortlists(checkpoint.folder)
        if shortlists:  # each line of vmap.txt has a source token, then the tokens that it allows
            size = read_json(checkpoint.folder / "config.json")["vocab_size"]
            rules = [
                f"{end_for(language)}\t{' '.join(map(str, ids))}"
                for language, ids in shortlists.items()
            ]
            copies = [f"{index}\t{index}" for index in range(size)]
            write_lines(folder / "model" / "vmap.txt", rules + copies)

    return cached("conversions", __name__, [checkpoint.revision, precision], build) / "model"


def end_for(language: str) -> str:
    """Return a token that stands for a source's </s>, and also selects a language's shortlist.

    CTranslate2 chooses its candidates by source token, and not every model has the target's tag in
    its source. The vocabulary lacks this token, and what it lacks is read as </s>.
    """
    return f"</s>:{language}"
