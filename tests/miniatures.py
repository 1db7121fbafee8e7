"""Models small enough for tests: one really trained, and the real pretrained classes untrained."""

import io
import json
import string
from itertools import islice

import fasttext
import pandas as pd
import sentencepiece as spm
import torch
import transformers as hf
from tokenizers import Tokenizer, decoders, pre_tokenizers
from tokenizers.models import Unigram

from pivotlab.classification.data.benchmarks.building import read_tasks
from pivotlab.classification.data.benchmarks.settings import plan_tasks
from pivotlab.core.files import write_lines
from pivotlab.core.languages import LANGUAGES
from pivotlab.engines.model.architecture import Architecture
from pivotlab.training.settings import OptimizerSettings
from pivotlab.translation.corpus import testsets
from pivotlab.translation.corpus.building import CorpusSettings, build_corpus
from pivotlab.translation.corpus.sources import phrases
from pivotlab.translation.corpus.subwords import SubwordSettings, learn_subwords
from pivotlab.translation.train.settings import DataSettings
from pivotlab.translation.trainers import TrainSettings, train_models

SHAPE = Architecture(
    encoder_layers=1,
    decoder_layers=1,
    width=64,
    feed_forward=128,
    heads=4,
    positions=64,
    dropout=0.0,
)
TIERS = {"high": 1500, "medium": 500, "low": 100, "extremely_low": 50}


def train_settings(steps, **data):
    return TrainSettings(
        models={"tiny": SHAPE},
        data=DataSettings(steps=steps, batch_tokens=512, **data),
        recipe=OptimizerSettings(
            optimizer="muon", learning_rate=0.01, schedule="linear", warmup=20, interval=100
        ),
    )


def build_study(data):
    sets = testsets.TestsetSettings(valid="cldr", test="cldr", lines=30, languages=("de", "hi"))
    testsets.build_testsets(sets, data / "testsets")
    corpus = CorpusSettings(sources=("cldr",), tiers=TIERS, valid_pairs=20)
    build_corpus(corpus, data / "testsets", data / "corpus")
    learn_subwords(SubwordSettings(size=450, sample_pairs=3000), data / "corpus", data / "subwords")
    train_models(
        train_settings(700), data / "corpus", data / "subwords", data / "models", data / "curves"
    )
    return data


# As in NLLB's vocabulary, there are straight quotation marks and no curly ones.
_LETTERS = ["▁", *string.ascii_letters, *string.digits, *"\"'.,:?!<>/_-äöüß"]
_FAIRSEQ = ["<s>", "<pad>", "</s>", "<unk>"]
_LAYERS = {
    "d_model": 32,
    "encoder_layers": 1,
    "decoder_layers": 2,
    "encoder_ffn_dim": 64,
    "decoder_ffn_dim": 64,
    "encoder_attention_heads": 2,
    "decoder_attention_heads": 2,
    "max_position_embeddings": 128,
    "init_std": 0.5,  # large, so that the output depends on the input
    "decoder_start_token_id": 2,
    "scale_embedding": True,
}


def _nllb(folder):
    tokenizer = hf.NllbTokenizer(vocab={x: i for i, x in enumerate(_FAIRSEQ + _LETTERS)})
    return tokenizer, hf.M2M100Config(vocab_size=len(tokenizer) + 2, **_LAYERS)


def phrase_lines(language, count, name="miniature"):
    return [phrases.render(x, language) for x in islice(phrases.meanings(name), count)]


def subword_model(path, **options):
    """By default one piece for each letter."""
    model = io.BytesIO()
    text = [*phrase_lines("en", 50), *phrase_lines("hi", 50), "".join(_LETTERS)]
    spm.SentencePieceTrainer.train(
        sentence_iterator=iter(text),
        model_writer=model,
        character_coverage=1.0,
        minloglevel=2,
        **options or {"model_type": "char"},
    )
    path.write_bytes(model.getvalue())
    return path


def identifier(path, languages):
    """A fastText model with labels as lid218e writes them."""
    rows = zip(*(phrase_lines(code, 200) for code in languages), strict=True)
    labels = [f"__label__{LANGUAGES[code].flores}" for code in languages]
    lines = (f"{label} {text}" for row in rows for label, text in zip(labels, row, strict=True))
    write_lines(path.with_suffix(".txt"), lines)
    options = {"dim": 8, "bucket": 20_000, "minn": 2, "maxn": 3, "lr": 1, "epoch": 10}
    model = fasttext.train_supervised(
        str(path.with_suffix(".txt")), thread=12, verbose=0, **options
    )
    model.save_model(str(path))
    return path


def _m2m100(folder):
    subword_model(folder / "spm")
    (folder / "words").write_text(json.dumps({x: i for i, x in enumerate(_FAIRSEQ + _LETTERS)}))
    tokenizer = hf.M2M100Tokenizer(str(folder / "words"), str(folder / "spm"))
    return tokenizer, hf.M2M100Config(vocab_size=len(_FAIRSEQ + _LETTERS) + 108, **_LAYERS)


def _mbart50(folder):
    model = spm.SentencePieceProcessor(str(subword_model(folder / "sentencepiece.bpe.model")))
    pieces = [(model.id_to_piece(index), model.get_score(index)) for index in range(len(model))]
    tokenizer = hf.MBart50Tokenizer(vocab=pieces)
    shape = _LAYERS | {"max_position_embeddings": 256}
    return tokenizer, hf.MBartConfig(vocab_size=len(tokenizer), **shape)


def _t5(folder):
    pieces = [(x, 0.0) for x in ("<pad>", "</s>", "<unk>")] + [(x, -1.0) for x in _LETTERS]
    tokenizer = hf.T5Tokenizer(vocab=pieces, extra_ids=0)
    shape = {"d_model": 32, "d_kv": 16, "d_ff": 64, "num_layers": 1, "num_heads": 2}
    config = hf.T5Config(
        vocab_size=len(tokenizer), decoder_start_token_id=0, initializer_factor=3.0, **shape
    )
    return tokenizer, config


def _madlad(folder):
    """As google/madlad400-3b-mt: the tags are ordinary pieces, and the output layer is its own."""
    tags = [f"<2{x}>" for x in ("en", "de", "fr", "fr_CA", "zh", "zh_Hant", "sr", "fil", "NL")]
    pieces = [(x, 0.0) for x in ("<unk>", "<s>", "</s>", *tags)] + [(x, -1.0) for x in _LETTERS]
    core = Tokenizer(Unigram(pieces, unk_id=0))
    core.pre_tokenizer, core.decoder = pre_tokenizers.Metaspace(), decoders.Metaspace()
    core.save(str(folder / "tokenizer.json"))
    settings = {"tokenizer_class": "T5Tokenizer", "pad_token": "<s>", "extra_ids": 0}
    (folder / "tokenizer_config.json").write_text(json.dumps(settings))
    shape = {"d_model": 32, "d_kv": 16, "d_ff": 64, "num_layers": 1, "num_heads": 2}
    shape |= {"feed_forward_proj": "gated-gelu", "tie_word_embeddings": False}
    ids = {"decoder_start_token_id": 0, "pad_token_id": 1, "eos_token_id": 2}
    config = hf.T5Config(vocab_size=len(pieces), initializer_factor=3.0, **ids, **shape)
    return hf.AutoTokenizer.from_pretrained(folder), config


def _marian(folder, source="mul", target="mul", tags=("deu", "eng", "srp_Latn", "cmn_Hant")):
    """As the OPUS-MT models: the padding is the last token, and starts the decoder."""
    spm_file = str(subword_model(folder / "spm"))
    words = ["</s>", "<unk>", *(f">>{tag}<<" for tag in tags), *_LETTERS, "<pad>"]
    (folder / "words").write_text(json.dumps({x: i for i, x in enumerate(words)}))
    tokenizer = hf.MarianTokenizer(spm_file, spm_file, str(folder / "words"), None, source, target)
    ids = dict.fromkeys(("pad_token_id", "decoder_start_token_id"), len(words) - 1)
    shape = _LAYERS | ids | {"activation_function": "swish"}
    return tokenizer, hf.MarianConfig(vocab_size=len(words), eos_token_id=0, **shape)


def _marian_pair(folder):
    return _marian(folder, "de", "en", tags=())


def _marian_portuguese(folder):
    return _marian(folder, "en", "por+pob", tags=("por", "pob"))


_VARIANTS = {"marian-de-en": _marian_pair, "marian-en-pt": _marian_portuguese}
PRETRAINED = {"nllb": _nllb, "m2m100": _m2m100, "mbart50": _mbart50, "t5": _t5}
PRETRAINED |= {"madlad": _madlad, "marian": _marian}


def pretrained(name, folder, **changes):
    folder.mkdir(exist_ok=True)
    tokenizer, config = (PRETRAINED | _VARIANTS)[name](folder)
    config.update(changes)
    torch.manual_seed(0)
    model = hf.AutoModelForSeq2SeqLM.from_config(config)
    if name == "madlad":
        model.lm_head.weight = torch.nn.Parameter(torch.randn_like(model.lm_head.weight))
    if config.model_type == "marian":
        model.generation_config.bad_words_ids = [[config.pad_token_id]]
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def read_all(tasks):
    """The tasks' plan, their given splits and their sizes, as the stage `tasks` reads them."""
    plan = plan_tasks(tasks, {})
    found = list(read_tasks(tasks, plan))
    sizes = pd.DataFrame(data.counts for data in found)
    return plan, {data.split: data.examples for data in found}, sizes
