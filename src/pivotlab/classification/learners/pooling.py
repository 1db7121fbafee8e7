"""How an encoder's hidden states become one embedding, as sentence-transformers defines it.

A model's `modules.json` lists its pooling and the layers after it, and its
`config_sentence_transformers.json` names its prompts. A model without them has mean pooling.
"""

import math
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file, save_file

from pivotlab.classification.learners.head import Vectors
from pivotlab.classification.learners.weights import Weights
from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import read_json, write_json
from pivotlab.runtime.checkpoints import MODULES

NORMALISE = "normalise"  # a layer that scales each embedding to unit length

_STORED, _STORED_WEIGHTS = "pooling.json", "pooling.safetensors"
# The modes by the keys of the older configuration files, in the order in which they are joined.
_MODES = {
    "pooling_mode_cls_token": "cls",
    "pooling_mode_max_tokens": "max",
    "pooling_mode_mean_tokens": "mean",
    "pooling_mode_mean_sqrt_len_tokens": "mean_sqrt_len_tokens",
    "pooling_mode_weightedmean_tokens": "weightedmean",
    "pooling_mode_lasttoken": "lasttoken",
}
_ACTIVATIONS: dict[str, Callable[[Vectors], Vectors]] = {
    "Identity": lambda rows: rows,
    "ReLU": lambda rows: rows.clip(min=0),
    "Tanh": np.tanh,
}


@dataclass(frozen=True)
class Pooling:
    modes: list[str] = field(default_factory=lambda: ["mean"])  # their results are joined
    prompt: str = ""  # what is put before each text
    pools_prompt: bool = True
    lower_case: bool = False
    layers: list[str] = field(default_factory=list)  # NORMALISE, or a dense layer's activation
    # `<place>.weight`, of shape [inputs, outputs], and `<place>.bias` for each dense layer.
    weights: dict[str, Vectors] = field(default_factory=dict)
    width: int | None = None  # how many of the first dimensions are kept; all by default

    @property
    def reads_first_only(self) -> bool:
        return self.modes == ["cls"] and self.pools_prompt

    def prompted(self, text: str) -> str:
        text = self.prompt + text
        return text.lower() if self.lower_case else text

    def pool(self, states: Vectors, skipped: int = 0) -> Vectors:
        """Pool one text's states, of shape [tokens, width], without the `skipped` first tokens."""
        skipped = min(skipped, len(states) - 1)
        kept, parts = states[skipped:], []
        for mode in self.modes:
            if mode == "cls":
                parts.append(kept[0])
            elif mode == "lasttoken":
                parts.append(kept[-1])
            elif mode == "max":
                parts.append(kept.max(axis=0))
            elif mode == "mean":
                parts.append(kept.mean(axis=0))
            elif mode == "mean_sqrt_len_tokens":
                parts.append(kept.sum(axis=0) / math.sqrt(len(kept)))
            else:
                positions = np.arange(skipped + 1, len(states) + 1, dtype=np.float32)
                parts.append(positions @ kept / positions.sum())
        return np.concatenate(parts)

    def project(self, rows: Vectors) -> Vectors:
        """Apply the layers to pooled states."""
        for place, layer in enumerate(self.layers):
            if layer == NORMALISE:
                rows = unit_length(rows)
            else:
                rows = rows @ self.weights[f"{place}.weight"] + self.weights[f"{place}.bias"]
                rows = _ACTIVATIONS[layer](rows)
        return rows[:, : self.width]

    def save(self, folder: Path) -> None:
        facts = asdict(self)
        save_file(facts.pop("weights"), folder / _STORED_WEIGHTS)
        write_json(folder / _STORED, facts)


def unit_length(vectors: Vectors) -> Vectors:
    lengths: Vectors = np.linalg.norm(vectors, axis=1, keepdims=True)
    return np.asarray(vectors / lengths.clip(min=1e-12))


def read_pooling(folder: Path) -> Pooling:
    """Read the pooling of a stored probe, or of a pretrained model whose weights are there."""
    if (folder / _STORED).exists():
        return Pooling(**read_json(folder / _STORED), weights=load_file(folder / _STORED_WEIGHTS))
    if not (folder / MODULES).exists():
        return Pooling()
    require_supported_pooling(folder, str(folder))
    _, pooling, *later = read_json(folder / MODULES)
    layers, weights = [], {}
    for place, module in enumerate(later):
        if _kind(module) == "Normalize":
            layers.append(NORMALISE)
        else:
            layers.append(_activation(_config(folder, module)))
            weights[f"{place}.weight"], weights[f"{place}.bias"] = _dense(folder / module["path"])
    config = _config(folder, pooling)
    model = _optional(folder / "config_sentence_transformers.json")
    return Pooling(
        modes=_modes(config),
        prompt=_prompt(model),
        pools_prompt=config.get("include_prompt", True),
        lower_case=_optional(folder / "sentence_bert_config.json").get("do_lower_case", False),
        layers=layers,
        weights=weights,
        width=model.get("truncate_dim"),
    )


def require_supported_pooling(folder: Path, name: str) -> None:
    """Refuse a model whose embeddings a probe cannot compute. This needs none of its weights."""
    if not (folder / MODULES).exists():
        return
    fault = _unsupported(folder)
    if fault:
        raise PivotlabError(
            f"A probe cannot compute the embeddings of {name}: {fault}. Choose another encoder, "
            f"or give a copy of its folder without {MODULES} to use the mean of its hidden states"
        )


def _unsupported(folder: Path) -> str:
    modules = read_json(folder / MODULES)
    kinds = [_kind(module) for module in modules]
    if kinds[:2] != ["Transformer", "Pooling"] or set(kinds[2:]) - {"Dense", "Normalize"}:
        return (
            f"its modules are {', '.join(kinds)}, and pivotlab runs Transformer and Pooling, "
            "followed by any of Dense and Normalize"
        )
    if modules[0]["path"]:
        return f"its Transformer module is in the subfolder {modules[0]['path']}"
    for mode in _modes(_config(folder, modules[1])):
        if mode not in _MODES.values():
            return f"pivotlab lacks its pooling mode, {mode}"
    for module in modules[2:]:
        config = _config(folder, module)
        for key in ("module_input_name", "module_output_name"):
            if config.get(key) not in (None, "sentence_embedding"):
                return f"its module {module['path']} works on {config[key]}"
        if config.get("use_residual"):
            return f"its module {module['path']} has a residual connection"
        if _kind(module) == "Dense" and _activation(config) not in _ACTIVATIONS:
            return f"pivotlab lacks the activation of {module['path']}, {_activation(config)}"
    return ""


def _kind(module: dict[str, str]) -> str:
    """Return a module's class, with its package unless that is sentence-transformers."""
    if module["type"].startswith("sentence_transformers."):
        return module["type"].rpartition(".")[2]
    return module["type"]


def _config(folder: Path, module: dict[str, str]) -> dict[str, Any]:
    path = folder / module["path"] / "config.json"
    if _kind(module) != "Normalize" and not path.exists():
        raise PivotlabError(f"{path} is missing. Copy or download the model again.")
    return _optional(path)


def _optional(path: Path) -> dict[str, Any]:
    return dict(read_json(path)) if path.exists() else {}


def _modes(config: dict[str, Any]) -> list[str]:
    stated = config.get("pooling_mode")
    if stated:
        return [stated] if isinstance(stated, str) else list(stated)
    modes = [mode for key, mode in _MODES.items() if config.get(key)]
    return modes if modes else ["mean"]


def _activation(config: dict[str, Any]) -> str:
    name: str = config.get("activation_function", "torch.nn.Tanh")
    return name.rpartition(".")[2] if name.startswith("torch.") else name


def _prompt(config: dict[str, Any]) -> str:
    """Return the model's prompt for classification, or else its default prompt."""
    prompts: dict[str, str] = config.get("prompts") or {}
    for name, prompt in prompts.items():
        if name.casefold() == "classification":
            return prompt
    return prompts.get(config.get("default_prompt_name", "")) or ""


def _dense(folder: Path) -> tuple[Vectors, Vectors]:
    """Return a dense layer's weight, of shape [inputs, outputs], and its bias."""
    weights = Weights(folder)
    weight = np.ascontiguousarray(weights["linear.weight"].T)
    if "linear.bias" in weights:
        return weight, np.array(weights["linear.bias"])
    return weight, np.zeros(weight.shape[1], np.float32)
