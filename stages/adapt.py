"""Fine-tune the translation engine for each task, and translate the task's test sets with it."""

from pivotlab.classification.adapt.tasks import adapt_tasks
from pivotlab.pipeline.stage import run

if __name__ == "__main__":
    run(adapt_tasks)
