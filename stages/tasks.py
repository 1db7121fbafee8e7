"""Fetch and check the classification tasks."""

from pivotlab.classification.data.benchmarks.building import build_tasks
from pivotlab.classification.data.benchmarks.settings import GapSettings, Tasks
from pivotlab.core.study import Study
from pivotlab.pipeline.stage import run


def main(study: Study) -> None:
    tasks, gap = study.settings("tasks", Tasks), study.settings("gap", GapSettings)
    study.output("tasks")
    study.write_tables(tasks=build_tasks(tasks, gap.groups, study.data))


if __name__ == "__main__":
    run(main)
