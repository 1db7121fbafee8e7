"""The engine `stored-nllb`: NLLB's stored translations of XNLI and XCOPA into English."""

from pathlib import Path

from pivotlab.classification.data.benchmarks.stored import nllb_languages, nllb_translations
from pivotlab.core.languages import ENGLISH
from pivotlab.core.published import STORED_NLLB
from pivotlab.engines.engine import Engine
from pivotlab.engines.missing import write_saved
from pivotlab.engines.registry import open_described
from pivotlab.runtime.cache import cached

_TABLE = "nllb.jsonl"


def stored_nllb() -> Engine:
    """Download the translations, and open them as an engine of saved translations."""

    def build(folder: Path) -> None:
        rows = ([language, ENGLISH, *texts] for language, *texts in nllb_translations())
        write_saved(folder / _TABLE, rows)

    folder = cached("stored_translations", __name__, [], build)
    keys = {"saved": _TABLE, "directions": [f"{code}-{ENGLISH}" for code in nllb_languages()]}
    return open_described(STORED_NLLB, folder, keys)
