"""Which texts the report may quote. It goes into git, where the user's own text must not."""

import pandas as pd

from pivotlab.engines.registry import is_engine_file
from pivotlab.pipeline.profile import Profile
from pivotlab.translation.remedies.monolingual import own_files


def may_quote_translations(profile: Profile) -> bool:
    """Say whether the translation study's test lines and translations may be quoted."""
    study = profile.translation
    if not study or not profile.report.quotes:
        return False
    if profile.report.quote_own_text:
        return True
    return not (
        study.testsets.test == "files"
        or study.has_own_corpus  # a model can repeat it word for word
        or own_files(study.testsets.languages)  # back-translation trains on these
        or any(map(is_engine_file, study.translate.pretrained.values()))
    )


def quotable_disagreements(table: pd.DataFrame, profile: Profile) -> pd.DataFrame:
    """Leave out the user's own tasks, and translations that may hold the user's text."""
    study = profile.classification
    if not study or profile.report.quote_own_text:
        return table
    own_tasks = [name for name, task in study.tasks.items() if task.files or task.folder]
    table = table[~table.task.isin(own_tasks)]
    knows_own_text = profile.engine_study and profile.engine_study.has_own_corpus
    if knows_own_text or is_engine_file(study.translate_tasks.engine):
        return table.assign(translation=None)
    return table
