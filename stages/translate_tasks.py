"""Translate the tasks' training sets out of English and their test sets into it."""

from pivotlab.classify.translating.translation import translate_tasks
from pivotlab.pipeline.stage import run

if __name__ == "__main__":
    run(translate_tasks)
