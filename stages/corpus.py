"""Clean the parallel text, and subsample each language to the size of its resource tier."""

from pivotlab.core.study import Study
from pivotlab.pipeline.stage import run
from pivotlab.translation.corpus.building import CorpusSettings, build_corpus


def main(study: Study) -> None:
    settings = study.settings("corpus", CorpusSettings)
    tables = build_corpus(settings, study.data / "testsets", study.output("corpus"))
    study.write_tables(**tables)


if __name__ == "__main__":
    run(main, translation_stage="corpus")
