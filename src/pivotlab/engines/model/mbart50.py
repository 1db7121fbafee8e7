"""Preparing mBART50 for fine-tuning: it keeps its subwords and gains tags for new languages."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from pivotlab.core.errors import PivotlabError
from pivotlab.engines.model.vocabulary import Tagging, Vocabulary
from pivotlab.runtime.checkpoints import Checkpoint

_SUBWORDS = "sentencepiece.bpe.model"


def mbart50_tags(tokenizer: Any) -> dict[str, str]:
    return {tag.partition("_")[0]: tag for tag in tokenizer.lang_code_to_id}


def open_tokenizer(checkpoint: Checkpoint) -> Any:
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(checkpoint.folder, trust_remote_code=False)
    if type(tokenizer).__name__ != "MBart50Tokenizer":
        raise PivotlabError(f"{checkpoint.name} is not an mBART50 model")
    if not (checkpoint.folder / _SUBWORDS).exists():
        raise PivotlabError(f"{checkpoint.name} has no {_SUBWORDS}")
    return tokenizer


def extend_mbart50(
    checkpoint: Checkpoint, languages: Iterable[str], dropout: float, out: Path
) -> tuple[Any, Vocabulary, list[str]]:
    """Return the model, its vocabulary and its new languages, and save the tokenizer in `out`.

    New tags get the last ids. Their embeddings start near the mean of the existing tags'.
    """
    import torch
    from transformers import MBartForConditionalGeneration

    tokenizer = open_tokenizer(checkpoint)
    old = mbart50_tags(tokenizer)
    tags = {code: old.get(code, f"{code}_XX") for code in languages}
    new = [code for code in tags if code not in old]
    tokenizer.add_tokens([tags[code] for code in new], special_tokens=True)
    tokenizer.save_pretrained(out)

    model: Any = MBartForConditionalGeneration.from_pretrained(
        checkpoint.folder, dtype="float32", dropout=dropout, attention_dropout=dropout
    )
    model.config.decoder_start_token_id = model.config.eos_token_id
    table = model.resize_token_embeddings(len(tokenizer), mean_resizing=False).weight
    with torch.no_grad():
        known = table[tokenizer.convert_tokens_to_ids(list(old.values()))]
        for index in tokenizer.convert_tokens_to_ids([tags[code] for code in new]):
            table[index] = known.mean(0) + 0.1 * known.std(0) * torch.randn_like(known[0])

    symbols = tokenizer.convert_ids_to_tokens(list(range(len(tokenizer))))
    tagging = Tagging(encoder="source", decoder=True)
    return model, Vocabulary(checkpoint.folder / _SUBWORDS, tags, tagging, symbols), new
