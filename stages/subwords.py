"""Learn the joint subword vocabulary, and count the subwords that each language uses."""

from pivotlab.core.study import Study
from pivotlab.core.tables import write_table
from pivotlab.pipeline.stage import run
from pivotlab.translation.corpus.subwords import SubwordSettings, count_pieces, learn_subwords


def main(study: Study) -> None:
    settings = study.settings("subwords", SubwordSettings)
    corpus, subwords = study.data / "corpus", study.output("subwords")
    learn_subwords(settings, corpus, subwords)
    write_table(study.data / "pieces.csv", count_pieces(subwords, corpus))


if __name__ == "__main__":
    run(main, translation_stage="subwords")
