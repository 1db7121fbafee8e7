"""The settings of a profile's translation study, and their check before any long work."""

from pathlib import Path

from pivotlab.core.controls import COPY
from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import visible_files
from pivotlab.core.languages import ENGLISH
from pivotlab.core.settings import Section
from pivotlab.engines.model.mbart50 import open_tokenizer
from pivotlab.engines.registry import open_engine
from pivotlab.pipeline.engine_checks import require_splitter, require_versioned
from pivotlab.runtime.checkpoints import find_checkpoint
from pivotlab.translation.analysis.background import AnalysisSettings, read_seen_pairs
from pivotlab.translation.corpus.building import CorpusSettings
from pivotlab.translation.corpus.references import find_references, text_files
from pivotlab.translation.corpus.sources import massive
from pivotlab.translation.corpus.subwords import SubwordSettings
from pivotlab.translation.corpus.testsets import TestsetSettings
from pivotlab.translation.fairseq.training import fairseq_environment
from pivotlab.translation.remedies.monolingual import own_files
from pivotlab.translation.remedies.registry import RemedySettings
from pivotlab.translation.remedies.study import baseline_name
from pivotlab.translation.scoring.directions import ScoreSettings
from pivotlab.translation.trainers import TrainSettings
from pivotlab.translation.translate import TranslateSettings, served_directions


class TranslationStudy(Section):
    testsets: TestsetSettings
    corpus: CorpusSettings
    subwords: SubwordSettings
    train: TrainSettings
    translate: TranslateSettings
    remedies: RemedySettings
    score: ScoreSettings
    analyse: AnalysisSettings

    @property
    def has_own_corpus(self) -> bool:
        """Say whether the corpus has whatever the user has put in `corpus.folder`."""
        return bool({"files", "ec40"} & set(self.corpus.sources))

    def check(self) -> None:
        """Check that the study's data, models, environments and metrics exist."""
        _check_own_text(self)
        if "massive" in (self.testsets.valid, self.testsets.test, *self.corpus.sources):
            massive.require_languages(self.testsets.languages)
        _check_systems(self)
        require_splitter(self.translate.decoding)
        self.score.load_metrics()


def _check_own_text(study: TranslationStudy) -> None:
    """Say where the user's corpus and test sets go if they are absent, all in one message."""
    testsets, missing = study.testsets, []
    example = testsets.languages[0]
    corpus = Path(study.corpus.folder)
    if study.has_own_corpus and not (corpus.is_dir() and visible_files(corpus, "**/*")):
        missing.append(
            f"{corpus}/ needs the training text: English with each other language, as aligned "
            f"files such as {example}/train.en and {example}/train.{example}, or as .tsv or .tmx"
        )
    for split, source in {"valid": testsets.valid, "test": testsets.test}.items():
        folder = Path(testsets.folder, split)
        if source == "files" and not (folder.is_dir() and text_files(folder)):
            missing.append(
                f"{folder}/ needs the same sentences in every language, one to a line, "
                f"as en.txt, {example}.txt and so on"
            )
    if missing:
        languages = ", ".join(testsets.languages)
        raise PivotlabError(
            "Your own text is not in place yet:\n"
            + "".join(f"  {line}\n" for line in missing)
            + f"In params.yaml, testsets.languages lists the languages: {languages}"
        )

    if testsets.test == "files":
        folder = Path(testsets.folder, "test")
        found = find_references(folder)
        if lacking := [code for code in (ENGLISH, *testsets.languages) if code not in found]:
            raise PivotlabError(
                f"{folder} has no text in {', '.join(lacking)}, only in {', '.join(found)}. "
                "It needs English, and each language that testsets.languages lists in params.yaml"
            )


def _check_systems(study: TranslationStudy) -> None:
    trained, pretrained = study.train.starts, study.translate.pretrained
    if not trained and not pretrained:
        raise PivotlabError("Neither train nor translate.pretrained names a translation model")
    if taken := set(pretrained) & {COPY, *trained}:
        raise PivotlabError(f"translate.pretrained.{min(taken)}: another system has that name")
    if baseline_name(study.remedies, study.train):
        if taken := {*trained, *pretrained} & set(study.remedies.names):
            raise PivotlabError(f"Rename the model {min(taken)}: a remedy has that name")
        if len(study.testsets.languages) < 2:
            raise PivotlabError("Remedies need two languages besides English")
        own_files(study.testsets.languages)
    for system, path in study.analyse.seen_pairs.items():
        if system not in {*trained, *pretrained}:
            raise PivotlabError(f"analyse.seen_pairs.{system}: no such system")
        read_seen_pairs(Path(path))
    for start in study.train.finetuned.values():
        open_tokenizer(find_checkpoint(start.checkpoint, weights=False))
    for model in pretrained.values():
        require_versioned(model)
        engine = open_engine(model, study.translate.runtime)
        served_directions(engine, [ENGLISH, *study.testsets.languages])
    if study.train.trainer == "fairseq":
        fairseq_environment()
