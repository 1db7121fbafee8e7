from dataclasses import replace

import pandas as pd
import pytest
import torch
import transformers as hf

from pivotlab.core.errors import PivotlabError
from pivotlab.core.languages import EC40
from pivotlab.engines.checkpoints.engine import ModelEngine
from pivotlab.engines.decoding import Decoding, Runtime
from pivotlab.engines.jobs import TranslationJob
from pivotlab.engines.model.mbart50 import extend_mbart50
from pivotlab.engines.model.vocabulary import Vocabulary
from pivotlab.runtime.checkpoints import find_checkpoint
from pivotlab.translation.train.starts import Finetuned
from pivotlab.translation.trainers import train_models
from tests.miniatures import pretrained, train_settings

NEW = "am ast be bg bs ca da ha is kab kn lb mt no oc sd so sr ti"


@pytest.fixture(scope="module")
def start(tmp_path_factory):
    return pretrained("mbart50", tmp_path_factory.mktemp("mbart50"), init_std=0.05)


def test_nineteen_new_tags_keep_their_ids_and_leave_the_old_symbols_alone(start, tmp_path):
    old, before = hf.AutoTokenizer.from_pretrained(start), hf.AutoModel.from_pretrained(start)
    model, vocabulary, new = extend_mbart50(find_checkpoint(str(start)), ["en", *EC40], 0, tmp_path)
    assert sorted(new) == NEW.split()
    model.save_pretrained(tmp_path)
    vocabulary.write(tmp_path)

    symbols, loaded = Vocabulary.read(tmp_path).symbols, hf.AutoTokenizer.from_pretrained(tmp_path)
    assert symbols[: len(old)] == old.convert_ids_to_tokens(range(len(old)))
    assert symbols[len(old) :] == [f"{code}_XX" for code in new]
    assert loaded.convert_tokens_to_ids(symbols) == list(range(len(old) + 19))
    table = hf.AutoModel.from_pretrained(tmp_path).shared.weight
    assert torch.equal(table[: len(old)], before.shared.weight)
    assert len(table[len(old) :].unique(dim=0)) == 19

    old.src_lang = "hi_IN"
    (pieces,) = vocabulary.encode(["भारत and kab_XX"])
    framed = old("भारत and kab_XX").input_ids, loaded.convert_tokens_to_ids(["kab_XX"])
    assert vocabulary.frame(pieces, "hi", "kab") == framed


def test_the_full_size_model_has_the_papers_size():
    """MBartConfig's defaults are mBART's large shape; mBART50 has 250,054 symbols."""
    with torch.device("meta"):
        model = hf.MBartForConditionalGeneration(hf.MBartConfig(vocab_size=250_054 + 19))
    assert model.num_parameters() / 1e6 == pytest.approx(610, rel=0.01)


def test_fine_tuning_learns_and_both_back_ends_read_the_result(study, start, tmp_path):
    model = Finetuned(checkpoint=str(start), dropout=0.0)
    settings = replace(train_settings(240), models={}, finetuned={"m": model})
    train_models(settings, study / "corpus", study / "subwords", tmp_path / "out", tmp_path)
    curve = pd.read_csv(tmp_path / "m/plots/metrics/valid_loss.tsv", sep="\t")
    assert curve.valid_loss.iloc[-1] < 2.5  # uniform is over 5
    checkpoint = find_checkpoint(str(tmp_path / "out" / "m"))
    jobs = [TranslationJob(["Peru and Spain"], "en", target) for target in ("hi", "de")]
    fast, plain = (
        ModelEngine(checkpoint, Runtime(backend=name)).translate(jobs, Decoding())
        for name in ("ctranslate2", "transformers")
    )
    assert fast == plain
    assert [max(result.texts[0]) >= "\u0900" for result in fast] == [True, False]  # Devanagari


def test_another_kind_of_model_is_refused(tmp_path):
    checkpoint = find_checkpoint(str(pretrained("nllb", tmp_path)))
    with pytest.raises(PivotlabError, match="not an mBART50 model"):
        extend_mbart50(checkpoint, ["en"], 0, tmp_path / "out")
