"""Fetch and check the classification tasks."""

import pandas as pd

from pivotlab.classification.data.benchmarks.building import read_tasks
from pivotlab.classification.data.benchmarks.settings import GapSettings, Tasks, plan_tasks
from pivotlab.classification.data.examples import write_examples
from pivotlab.pipeline.stage import Workspace, run


def main(workspace: Workspace) -> None:
    tasks = workspace.settings("tasks", Tasks)
    groups = workspace.settings("gap", GapSettings).groups
    plan = plan_tasks(tasks, groups)
    workspace.output("tasks")
    rows = []
    for split, examples, counts in read_tasks(tasks, plan):
        write_examples(split.file(workspace.data), examples)
        rows.append(counts)
    workspace.write_tables(tasks=pd.DataFrame(rows).convert_dtypes())
    plan.write(workspace.data, groups)


if __name__ == "__main__":
    run(main)
