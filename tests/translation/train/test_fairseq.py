"""Real fairseq, in its own environment, is the judge of the export, the training and the import."""

import json
import os
import subprocess
from dataclasses import replace

import pytest
import sentencepiece as spm
import torch
from transformers import AutoModelForSeq2SeqLM
from typer.testing import CliRunner

from pivotlab.cli.main import app
from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import read_json, read_lines, write_lines
from pivotlab.engines.checkpoints.engine import ModelEngine
from pivotlab.engines.decoding import Decoding, Runtime
from pivotlab.engines.jobs import TranslationJob
from pivotlab.engines.model.conventions import detokenise, tokenise
from pivotlab.engines.model.layout import MODEL
from pivotlab.engines.model.vocabulary import Vocabulary
from pivotlab.runtime.cache import root
from pivotlab.runtime.checkpoints import find_checkpoint
from pivotlab.training.settings import OptimizerSettings
from pivotlab.translation.corpus.layout import read_testset
from pivotlab.translation.fairseq.importing import convention_of, import_fairseq
from pivotlab.translation.fairseq.training import arguments
from pivotlab.translation.trainers import train_models
from tests.conftest import ROOT
from tests.miniatures import SHAPE, subword_model, train_settings

SETTINGS = replace(
    train_settings(300),
    recipe=OptimizerSettings(learning_rate=0.006, schedule="inverse_sqrt", warmup=40, interval=100),
    trainer="fairseq",
)


def run(fairseq, *command, **options):
    variables = os.environ | {"TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD": "1"}
    subprocess.run([fairseq.python, "-I", *map(str, command)], env=variables, check=True, **options)


def as_pieces(study, lines):
    model = spm.SentencePieceProcessor(str(study / "subwords" / "spm.model"))
    return [" ".join(model.encode(line, out_type=str)) for line in lines]


def assert_same_as_fairseq(fairseq, study, checkpoint, model, direction):
    """Return the translations."""
    source, target = direction
    texts, convention = read_testset(study / "testsets", "references")[source], "moses"
    pieces = json.dumps(as_pieces(study, [tokenise(x, source, convention) for x in texts]))
    out = checkpoint.with_name("oracle.pt")
    run(
        fairseq,
        ROOT / "tests/fairseq_oracle.py",
        checkpoint,
        *direction,
        out,
        input=pieces.encode(),
    )
    rows, imported = torch.load(out), AutoModelForSeq2SeqLM.from_pretrained(model)
    vocabulary = Vocabulary.read(model)
    for text, row in zip(texts, rows, strict=True):
        (ids,) = vocabulary.encode([tokenise(text, source)])
        assert vocabulary.frame(ids, *direction)[0] == row["source"].tolist()
        logits = imported(row["source"][None], decoder_input_ids=row["output"].roll(1)[None]).logits
        torch.testing.assert_close(logits[0], row["logits"], atol=1e-4, rtol=0)

    ended = {x: row["text"] for x, row in zip(texts, rows, strict=True) if len(row["output"]) < 60}
    for backend in ("ctranslate2", "transformers"):
        engine = ModelEngine(find_checkpoint(str(model)), Runtime(backend=backend))
        decoding = Decoding(splitter=None, max_length_ratio=60.0)
        (result,) = engine.translate([TranslationJob(list(ended), *direction)], decoding)
        assert result.texts == [detokenise(text, target) for text in ended.values()]
    return result.texts


@pytest.fixture(scope="module")
def trained(fairseq, study, tmp_path_factory):
    """The stage's output, fairseq's own checkpoint and its data."""
    folder = tmp_path_factory.mktemp("fairseq")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PIVOTLAB_CACHE", str(folder / "cache"))
        train_models(SETTINGS, study / "corpus", study / "subwords", folder / "models", folder)
        (checkpoint,), (data,) = root().glob("models/*/*.pt"), root().glob("fairseq-data/*/")
    return folder, checkpoint, data


@pytest.mark.parametrize("direction", [("en", "hi"), ("hi", "de")])
def test_a_model_that_fairseq_trained_gives_its_logits_and_output(
    fairseq, study, trained, direction
):
    folder, checkpoint, _ = trained
    texts = assert_same_as_fairseq(fairseq, study, checkpoint, folder / "models/tiny", direction)
    assert len(set(texts)) > 20


def test_the_curve_is_in_nats_and_ends_at_the_best_checkpoint(study, trained):
    from pivotlab.training.loop import summed_loss
    from pivotlab.translation.train.batches import in_batches, read_directions
    from pivotlab.translation.train.loss import TranslationLoss

    model = trained[0] / "models" / "tiny"
    valid, _ = read_directions(study / "corpus/valid", ["de", "hi"], Vocabulary.read(model), 64)
    batches = in_batches([x.example(*x.pair(line)) for x in valid for line in x.lines], 999)
    loaded = AutoModelForSeq2SeqLM.from_pretrained(model)
    loss, tokens = summed_loss(TranslationLoss(loaded, 0), batches)
    assert MODEL.read(model)["valid_loss"] == pytest.approx(loss / tokens, abs=0.002)
    curve = read_lines(trained[0] / "tiny" / "plots" / "metrics" / "train_loss.tsv")
    assert [line.split()[0] for line in curve[1:]] == ["100", "200", "300"]


@pytest.fixture(scope="module")
def preprocessed(fairseq, study, tmp_path_factory):
    """Runs fairseq-preprocess on the corpus's pieces."""
    folder = tmp_path_factory.mktemp("preprocessed")
    for split in ("train", "valid"):
        for code in ("en", "hi"):
            lines = read_lines(study / "corpus" / split / f"en-hi.{code}")
            write_lines(folder / f"{split}.{code}", as_pieces(study, lines))

    def preprocess(out, *options):
        files = ["--trainpref", folder / "train", "--validpref", folder / "valid"]
        command = ["-m", "fairseq_cli.preprocess", "-s", "en", "-t", "hi", "--joined-dictionary"]
        run(fairseq, *command, *files, "--destdir", out, *options)

    return preprocess


def test_the_export_is_what_fairseq_preprocess_writes(study, preprocessed, tmp_path):
    result = CliRunner().invoke(
        app, ["export-fairseq", str(study), "--out", str(tmp_path / "ours")]
    )
    assert "--lang-pairs en-de,en-hi,de-en,hi-en" in result.stdout
    preprocessed(tmp_path / "theirs", "--srcdict", tmp_path / "ours" / "dict.en.txt")
    files = list((tmp_path / "theirs").glob("*.en-hi.*"))
    assert len(files) == 8
    for path in files:
        assert path.read_bytes() == (tmp_path / "ours" / path.name).read_bytes(), path.name


def test_a_checkpoint_with_its_own_dictionary_and_decoder_tags(
    fairseq, study, preprocessed, tmp_path
):
    """As in the released models, the dictionary is by frequency and the tags come after it."""
    preprocessed(tmp_path)
    write_lines(tmp_path / "langs.txt", ["hi", "fr", "en"])
    flags = arguments(SHAPE, replace(SETTINGS.data, steps=100), SETTINGS.recipe, 1)
    flags += ["--lang-pairs", "en-hi,hi-en", "--lang-dict", tmp_path / "langs.txt"]
    flags += ["--encoder-langtok", "src", "--decoder-langtok", "--encoder-learned-pos", "--cpu"]
    run(fairseq, "-m", "fairseq_cli.train", tmp_path, *flags, "--save-dir", tmp_path)

    checkpoint, model = tmp_path / "checkpoint_best.pt", tmp_path / "model"
    command = ["import-fairseq", checkpoint, "--dictionary", tmp_path / "dict.en.txt"]
    command += ["--spm", study / "subwords" / "spm.model", "--out", model]
    assert "--lang-dict" in str(CliRunner().invoke(app, list(map(str, command))).exception)
    result = CliRunner().invoke(
        app, list(map(str, [*command, "--lang-dict", tmp_path / "langs.txt"]))
    )
    assert result.stdout == "languages: hi en\nconvention: moses\n"
    assert len(assert_same_as_fairseq(fairseq, study, checkpoint, model, ("en", "hi"))) > 20


def test_files_that_do_not_belong_together_are_refused(trained, tmp_path):
    _, checkpoint, data = trained
    dictionary, subwords, out = data / "dict.en.txt", data / "spm.model", tmp_path / "out"
    write_lines(tmp_path / "short.txt", read_lines(dictionary)[:-1])
    (tmp_path / "half.pt").write_bytes(checkpoint.read_bytes()[:9999])
    for files, message in {
        (checkpoint, tmp_path / "short.txt", subwords): "450 embeddings",
        (checkpoint, dictionary, dictionary): "not a SentencePiece model",
        (checkpoint, dictionary, subword_model(tmp_path / "spm", vocab_size=200)): "too few pieces",
        (tmp_path / "half.pt", dictionary, subwords): "not a whole fairseq checkpoint",
    }.items():
        with pytest.raises(PivotlabError, match=message):
            import_fairseq(*files, out)
    import_fairseq(checkpoint, dictionary, subwords, out, "moses-split-marks")
    assert read_json(out / "pivotlab.json")["convention"] == "moses-split-marks"


def test_pickled_code_is_not_run(tmp_path):
    class Maker:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    torch.save({"cfg": Maker()}, tmp_path / "model.pt")
    with pytest.raises(PivotlabError, match="pickled code"):
        import_fairseq(tmp_path / "model.pt", tmp_path, tmp_path, tmp_path / "out")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("symbols", "convention"),
    [(["▁क्यों", "▁नहीं"], "moses"), (["▁क", "▁्", "▁यों"], "moses-split-marks"), (["▁a"], "moses")],
)
def test_the_dictionary_tells_the_convention(symbols, convention):
    assert convention_of(symbols) == convention
