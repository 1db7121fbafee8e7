"""Make the remedies' systems, choose their settings on validation text, and translate with them."""

from pivotlab.core.tables import write_table
from pivotlab.corpus.building import CorpusSettings
from pivotlab.mt.directions import TranslateSettings
from pivotlab.mt.models import TrainSettings
from pivotlab.remedies.baseline import Baseline
from pivotlab.remedies.settings import RemedySettings
from pivotlab.remedies.study import baseline_name, run_remedies
from pivotlab.workflows.stage import Stage, run


def main(stage: Stage) -> None:
    settings = stage.settings("remedies", RemedySettings)
    train = stage.settings("train", TrainSettings)
    baseline = Baseline(
        baseline_name(settings, train),
        stage.data,
        stage.curves("remedies"),
        stage.settings("corpus", CorpusSettings),
        train,
        stage.settings("translate", TranslateSettings),
    )
    choices = run_remedies(settings, baseline, stage.output("remedies"))
    write_table(stage.table("remedy_choices"), choices)


if __name__ == "__main__":
    run(main)
