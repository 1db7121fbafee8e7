"""Finding a model, and checking that it can serve as an encoder."""

from pathlib import Path

from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import read_json
from pivotlab.runtime.checkpoints import Checkpoint, find_checkpoint


def find_encoder(name: str) -> Checkpoint:
    """Find a model without fetching its weights, and check that it can serve as an encoder."""
    checkpoint = find_checkpoint(name, weights=False)
    if fault := _why_no_encoder(checkpoint.folder):
        raise PivotlabError(
            f"{name} cannot serve as an encoder: {fault}. Choose an encoder-only model that "
            "transformers includes, such as XLM-R, DeBERTa or LaBSE"
        )
    return checkpoint


def _why_no_encoder(folder: Path) -> str:
    import transformers
    from transformers.models.auto import modeling_auto as auto

    stated = read_json(folder / "config.json")
    kind, own_class = stated.get("model_type"), stated.get("auto_map", {}).get("AutoModel")
    # Without its own code, such a model may still open as a BERT, with random weights in places.
    if own_class and not hasattr(transformers, own_class.rpartition(".")[2]):
        return "it needs remote code from its own repository, which pivotlab never runs"
    if kind not in transformers.CONFIG_MAPPING:
        return f"transformers does not know the model type {kind}, and pivotlab runs no remote code"
    seq2seq = auto.MODEL_FOR_SEQ_TO_SEQ_CAUSAL_LM_MAPPING_NAMES
    if stated.get("is_encoder_decoder") or kind in seq2seq:
        return "it is an encoder-decoder model, which is made to write text"
    causal, masked = auto.MODEL_FOR_CAUSAL_LM_MAPPING_NAMES, auto.MODEL_FOR_MASKED_LM_MAPPING_NAMES
    if stated.get("is_decoder") or (kind in causal and kind not in masked):
        return "it is a decoder-only model, whose first token does not see the rest of the text"
    if kind not in auto.MODEL_FOR_SEQUENCE_CLASSIFICATION_MAPPING_NAMES:
        return f"transformers cannot classify text with the model type {kind}"
    return ""
