"""Clean the parallel text, and subsample each language to the size of its resource tier."""

from pivotlab.pipeline.stage import Workspace, run
from pivotlab.translation.corpus.building import CorpusSettings, build_corpus


def main(workspace: Workspace) -> None:
    settings = workspace.settings("corpus", CorpusSettings)
    tables = build_corpus(settings, workspace.data / "testsets", workspace.output("corpus"))
    workspace.write_tables(**tables)


if __name__ == "__main__":
    run(main)
