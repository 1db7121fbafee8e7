"""Learn the joint subword vocabulary, and count the subwords that each language uses."""

from pivotlab.core.tables import write_table
from pivotlab.pipeline.stage import Workspace, run
from pivotlab.translation.corpus.subwords import SubwordSettings, count_pieces, learn_subwords


def main(workspace: Workspace) -> None:
    settings = workspace.settings("subwords", SubwordSettings)
    corpus, subwords = workspace.data / "corpus", workspace.output("subwords")
    learn_subwords(settings, corpus, subwords)
    write_table(workspace.data / "pieces.csv", count_pieces(subwords, corpus))


if __name__ == "__main__":
    run(main)
