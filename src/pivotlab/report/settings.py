"""The settings of the report."""

from pivotlab.core.settings import Section


class ReportSettings(Section):
    note: str = ""  # shown under the title, for caveats that apply to every number
    quotes: bool = True  # show sample translations and examples that the strategies disagree on
