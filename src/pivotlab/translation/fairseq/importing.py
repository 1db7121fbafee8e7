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
_BOOKKEEPING = ("version", "_float_tensor", "output_projection.weight")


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
    vocabulary = _vocabulary(options, dictionary, subwords, lang_dict)
    if len(vocabulary.symbols) != (rows := len(weights["encoder.embed_tokens.weight"])):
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
    indic = [x.lstrip("▁") for x in symbols if re.search("[\u0900-\u0dff]{2}", x)]
    joined = sum(any(unicodedata.combining(c) == 9 for c in piece[1:]) for piece in indic)
    return "moses-split-marks" if joined < 0.01 * len(indic) else "moses"


def _load(checkpoint: Path) -> tuple[dict[str, Any], dict[str, Any]]:
    import torch

    try:
        with torch.serialization.safe_globals([argparse.Namespace]):
            state = torch.load(checkpoint, map_location="cpu", weights_only=True)
        groups = [state["cfg"][x] for x in ("task", "model")] if state.get("cfg") else None
        options: dict[str, Any] = {}
        for group in groups or [state["args"]]:
            options |= group if isinstance(group, dict) else vars(group)
        weights = state["model"]
    except pickle.UnpicklingError as error:
        raise PivotlabError(
            f"{checkpoint} is not a checkpoint, or loading it would run pickled code"
        ) from error
    except (OSError, EOFError, RuntimeError, KeyError, AttributeError, IndexError) as error:
        raise PivotlabError(f"{checkpoint} is not a whole fairseq checkpoint: {error}") from error

    faults = [f"--task {_TASK}"] if options.get("task") != _TASK else []
    faults += [f"--{name}" for name in _NEEDED if not options.get(name)]
    faults += [f"no --{name}" for name in _REFUSED if options.get(name)]
    if options.get("activation_fn") not in ("relu", "gelu"):
        faults.append("ReLU or GELU")
    if faults:
        flags = (x if x.startswith("--task") else x.replace("_", "-") for x in faults)
        raise PivotlabError(f"{checkpoint} must be an EC40-style model, with {', '.join(flags)}")
    return options, weights


def _vocabulary(
    options: dict[str, Any], dictionary: Path, subwords: Path, lang_dict: Path | None
) -> Vocabulary:
    """Rebuild fairseq's ids: four special symbols, the dictionary, then any tags not in it."""
    symbols = [*_SPECIAL, *(x.rpartition(" ")[0] for x in read_lines(dictionary) if x.strip())]
    if not all(symbols) or len(set(symbols)) < len(symbols):
        raise PivotlabError(f"{dictionary} must have a unique symbol and a count on each line")
    pairs = options["lang_pairs"]
    pairs = pairs.split(",") if isinstance(pairs, str) else pairs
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
    if lacking := sorted(trained - set(order)):
        source = lang_dict or "The checkpoint's --langs"
        raise PivotlabError(f"{source} lacks the model's languages {', '.join(lacking)}")

    style = options.get("lang_tok_style", "multilingual")
    tags = {code: _TAG_STYLES[style].format(code) for code in order}
    added = [*tags.values(), *(["<mask>"] if style == "mbart" else [])]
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

    sides = ("encoder", "decoder")
    table = weights["encoder.embed_tokens.weight"]
    positions = min(options["max_source_positions"], options["max_target_positions"])
    names = {"layers": "layers", "ffn_dim": "ffn_embed_dim", "attention_heads": "attention_heads"}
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
        **{f"{x}_{ours}": options[f"{x}_{its}"] for x in sides for ours, its in names.items()},
    )
    model = MBartForConditionalGeneration(config)
    state = {name: x for name, x in weights.items() if not name.endswith(_BOOKKEEPING)}
    for side in sides:
        name = f"{side}.embed_positions.weight"
        model.model.get_parameter(name).requires_grad_(name in state)
        state[name] = state.get(name, sinusoids(positions + 2, config.d_model))[: positions + 2]
    try:
        model.model.load_state_dict(state | {"shared.weight": table})
    except RuntimeError as error:
        raise PivotlabError(f"The checkpoint's weights do not fit an EC40 model: {error}") from None
    return model
