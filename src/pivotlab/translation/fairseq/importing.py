"""Importing a fairseq checkpoint as a pivotlab model, without fairseq or running pickled code."""

import argparse
import pickle
import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pivotlab.core.digests import file_digest
from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import read_lines
from pivotlab.core.varieties import any_language
from pivotlab.engines.model.architecture import BOS, EOS, PAD, sinusoids
from pivotlab.engines.model.conventions import Convention
from pivotlab.engines.model.vocabulary import Tagging, Vocabulary

_SPECIAL = ["<s>", "<pad>", "</s>", "<unk>"]
_TASK = "translation_multi_simple_epoch"
_TAG_STYLES = {"multilingual": "__{}__", "mbart": "[{}]"}
_TAG_SIDES: dict[str | None, Any] = {"src": "source", "tgt": "target", None: None}
# The options of fairseq-train that make a model one that transformers' MBart can represent.
_NEEDED = (
    "encoder_normalize_before",
    "decoder_normalize_before",
    "layernorm_embedding",
    "share_all_embeddings",
)
_REFUSED = (
    "no_token_positional_embeddings",
    "no_decoder_final_norm",
    "lang_tok_replacing_bos_eos",
    "adaptive_input",
    "adaptive_softmax_cutoff",
    "cross_self_attention",
    "no_cross_attention",
)
_BOOKKEEPING = ("version", "_float_tensor", "output_projection.weight")  # keys to drop
_VIRAMA = 9  # its combining class in Unicode


def import_fairseq(
    checkpoint: Path,
    dictionary: Path,
    subwords: Path,
    out: Path,
    convention: Convention | None = None,
    lang_dict: Path | None = None,
    **facts: object,
) -> None:
    """Write a model folder. By default, infer `convention` from the dictionary's Indic subwords."""
    options, weights = _load(checkpoint)
    _require_ec40_style(checkpoint, options)
    vocabulary = _vocabulary(options, dictionary, subwords, lang_dict)
    rows = len(weights["encoder.embed_tokens.weight"])
    if len(vocabulary.symbols) != rows:
        raise PivotlabError(
            f"{checkpoint} has {rows} embeddings, but {dictionary} and the language tags make "
            f"{len(vocabulary.symbols)} symbols. Give the dictionary that it was trained with."
        )
    model = _model(options, weights)
    model.save_pretrained(out)
    vocabulary.write(
        out,
        convention=convention or convention_of(vocabulary.symbols),
        parameters=model.num_parameters(only_trainable=True),
        trainer="fairseq",
        checkpoint_sha256=file_digest(checkpoint),
        **facts,
    )


def convention_of(symbols: Sequence[str]) -> Convention:
    """Infer the tokenisation: if few Indic subwords contain a virama, the marks were split off."""
    indic = [piece.lstrip("▁") for piece in symbols if re.search("[\u0900-\u0dff]{2}", piece)]
    joined = sum(_VIRAMA in map(unicodedata.combining, piece[1:]) for piece in indic)
    return "moses-split-marks" if joined < 0.01 * len(indic) else "moses"


def _load(checkpoint: Path) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return the options that a checkpoint was trained with, and its weights."""
    import torch

    try:
        with torch.serialization.safe_globals([argparse.Namespace]):
            state = torch.load(checkpoint, map_location="cpu", weights_only=True)
        if state.get("cfg"):
            groups = [state["cfg"]["task"], state["cfg"]["model"]]
        else:  # as older versions of fairseq wrote it
            groups = [state["args"]]
        options: dict[str, Any] = {}
        for group in groups:
            options |= group if isinstance(group, dict) else vars(group)
        weights = state["model"]
    except pickle.UnpicklingError as error:
        raise PivotlabError(
            f"{checkpoint} is not a checkpoint, or loading it would run pickled code"
        ) from error
    except (OSError, EOFError, RuntimeError, KeyError, AttributeError, IndexError) as error:
        raise PivotlabError(f"{checkpoint} is not a whole fairseq checkpoint: {error}") from error
    return options, weights


def _require_ec40_style(checkpoint: Path, options: dict[str, Any]) -> None:
    unmet = []
    if options.get("task") != _TASK:
        unmet.append(f"--task {_TASK}")
    unmet += [f"--{name.replace('_', '-')}" for name in _NEEDED if not options.get(name)]
    unmet += [f"no --{name.replace('_', '-')}" for name in _REFUSED if options.get(name)]
    if options.get("activation_fn") not in ("relu", "gelu"):
        unmet.append("ReLU or GELU")
    if unmet:
        raise PivotlabError(f"{checkpoint} must be an EC40-style model, with {', '.join(unmet)}")


def _vocabulary(
    options: dict[str, Any], dictionary: Path, subwords: Path, lang_dict: Path | None
) -> Vocabulary:
    """Rebuild fairseq's ids: four special symbols, the dictionary, then any tags not in it."""
    symbols = _SPECIAL + [
        line.rpartition(" ")[0] for line in read_lines(dictionary) if line.strip()
    ]
    if not all(symbols) or len(set(symbols)) < len(symbols):
        raise PivotlabError(f"{dictionary} must have a unique symbol and a count on each line")
    pairs = options["lang_pairs"]
    if isinstance(pairs, str):
        pairs = pairs.split(",")
    trained = {code for pair in pairs for code in pair.split("-")}
    if lang_dict:
        order = " ".join(read_lines(lang_dict)).split()
    elif options.get("lang_dict"):
        raise PivotlabError(
            f"The checkpoint took the order of its tags from {Path(options['lang_dict']).name}. "
            "Give that file with --lang-dict."
        )
    else:
        order = options.get("langs") or sorted(trained)
    lacking = sorted(trained - set(order))
    if lacking:
        source = lang_dict or "The checkpoint's --langs"
        raise PivotlabError(f"{source} lacks the model's languages {', '.join(lacking)}")

    style = options.get("lang_tok_style", "multilingual")
    tags = {code: _TAG_STYLES[style].format(code) for code in order}
    added = list(tags.values())
    if style == "mbart":
        added.append("<mask>")
    tagging = Tagging(_TAG_SIDES[options.get("encoder_langtok")], bool(options["decoder_langtok"]))
    served = {any_language(code): tag for code, tag in tags.items() if code in trained}
    try:
        vocabulary = Vocabulary(subwords, served, tagging, list(dict.fromkeys(symbols + added)))
        pieces = Vocabulary(subwords, {}, tagging).symbols
    except (OSError, RuntimeError) as error:
        raise PivotlabError(f"{subwords} is not a SentencePiece model") from error
    if len(set(symbols) & set(pieces)) < 0.8 * min(len(symbols), len(pieces)):
        raise PivotlabError(f"{subwords} and {dictionary} share too few pieces to belong together")
    return vocabulary


def _model(options: dict[str, Any], weights: dict[str, Any]) -> Any:
    from transformers import MBartConfig, MBartForConditionalGeneration

    table = weights["encoder.embed_tokens.weight"]
    positions = min(options["max_source_positions"], options["max_target_positions"])
    config = MBartConfig(
        vocab_size=len(table),
        d_model=table.shape[1],
        max_position_embeddings=positions,
        activation_function=options["activation_fn"],
        scale_embedding=not options.get("no_scale_embedding"),
        bos_token_id=BOS,
        pad_token_id=PAD,
        eos_token_id=EOS,
        decoder_start_token_id=EOS,
        encoder_layers=options["encoder_layers"],
        encoder_ffn_dim=options["encoder_ffn_embed_dim"],
        encoder_attention_heads=options["encoder_attention_heads"],
        decoder_layers=options["decoder_layers"],
        decoder_ffn_dim=options["decoder_ffn_embed_dim"],
        decoder_attention_heads=options["decoder_attention_heads"],
    )
    model = MBartForConditionalGeneration(config)
    state = {name: tensor for name, tensor in weights.items() if not name.endswith(_BOOKKEEPING)}
    for side in ("encoder", "decoder"):
        name = f"{side}.embed_positions.weight"
        is_learnt = name in state  # fairseq does not store sinusoidal positions
        model.model.get_parameter(name).requires_grad_(is_learnt)
        if is_learnt:
            state[name] = state[name][: positions + 2]
        else:
            state[name] = sinusoids(positions + 2, config.d_model)
    state["shared.weight"] = table
    try:
        model.model.load_state_dict(state)
    except RuntimeError as error:
        raise PivotlabError(f"The checkpoint's weights do not fit an EC40 model: {error}") from None
    return model
