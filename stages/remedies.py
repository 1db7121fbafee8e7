"""Build each zero-shot translation remedy, tune it on validation data, and translate with it."""

from pivotlab.core.study import Study
from pivotlab.pipeline.stage import run
from pivotlab.translation.corpus.building import CorpusSettings
from pivotlab.translation.remedies.baseline import Baseline
from pivotlab.translation.remedies.registry import RemedySettings
from pivotlab.translation.remedies.study import baseline_name, run_remedies
from pivotlab.translation.trainers import TrainSettings
from pivotlab.translation.translate import TranslateSettings


def main(study: Study) -> None:
    settings = study.settings("remedies", RemedySettings)
    train = study.settings("train", TrainSettings)
    baseline = Baseline(
        baseline_name(settings, train),
        study.data,
        study.curves("remedies"),
        study.settings("corpus", CorpusSettings),
        train,
        study.settings("translate", TranslateSettings),
    )
    choices = run_remedies(settings, baseline, study.output("remedies"))
    study.write_tables(remedy_choices=choices)


if __name__ == "__main__":
    run(main, translation_stage="remedies")
