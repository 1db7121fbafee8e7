"""The settings of the report."""

from pivotlab.core.settings import Section


class ReportSettings(Section):
    note: str = ""  # shown under the title, for caveats that apply to every number
    quotes: bool = True  # show sample translations and examples that the strategies disagree on
    quote_own_text: bool = False  # also where they come from the user's files; git gets the report
