"""The engine `stored-nllb`: NLLB's stored translations of XNLI and XCOPA into English."""

from pathlib import Path

from pivotlab.classification.data.benchmarks.stored import nllb_languages, nllb_translations
from pivotlab.core.languages import ENGLISH
from pivotlab.engines.engine import Engine
from pivotlab.engines.missing import COLUMNS
from pivotlab.engines.registry import open_described
from pivotlab.runtime.cache import cached
from pivotlab.userfiles.formats import TableSource
from pivotlab.userfiles.output import write_rows
from pivotlab.userfiles.tables import Table

STORED_NLLB = "stored-nllb"
_TABLE = "nllb.jsonl"


def stored_nllb() -> Engine:
    """Download the translations, and open them as an engine of saved translations."""

    def build(folder: Path) -> None:
        path = folder / _TABLE
        rows = ([language, ENGLISH, *texts] for language, *texts in nllb_translations())
        write_rows(path, Table(path, TableSource(COLUMNS, lambda: iter(()))), [], rows)

    folder = cached("stored_translations", __name__, [], build)
    keys = {"saved": _TABLE, "directions": [f"{code}-{ENGLISH}" for code in nllb_languages()]}
    return open_described(STORED_NLLB, folder, keys)
