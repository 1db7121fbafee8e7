"""Build each zero-shot translation remedy, tune it on validation data, and translate with it."""

from pivotlab.pipeline.stage import Workspace, run
from pivotlab.translation.corpus.building import CorpusSettings
from pivotlab.translation.remedies.baseline import Baseline
from pivotlab.translation.remedies.registry import RemedySettings
from pivotlab.translation.remedies.study import baseline_name, run_remedies
from pivotlab.translation.trainers import TrainSettings
from pivotlab.translation.translate import TranslateSettings


def main(workspace: Workspace) -> None:
    settings = workspace.settings("remedies", RemedySettings)
    train = workspace.settings("train", TrainSettings)
    baseline = Baseline(
        baseline_name(settings, train),
        workspace.data,
        workspace.curves("remedies"),
        workspace.settings("corpus", CorpusSettings),
        train,
        workspace.settings("translate", TranslateSettings),
    )
    choices = run_remedies(settings, baseline, workspace.output("remedies"))
    workspace.write_tables(remedy_choices=choices)


if __name__ == "__main__":
    run(main)
