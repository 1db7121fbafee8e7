"""Translate the classification training sets out of English, and the test sets into English."""

from pivotlab.classification.translate.translation import translate_tasks
from pivotlab.pipeline.stage import run

if __name__ == "__main__":
    run(translate_tasks)
