"""The optimiser and its learning-rate schedule."""

from collections import defaultdict
from typing import Any

import torch
from torch import nn

from pivotlab.training.settings import OptimizerSettings


def learning_rate(recipe: OptimizerSettings, step: int, steps: int) -> float:
    """Return the learning rate for update number `step`, counted from 1."""
    if step <= recipe.warmup:
        return recipe.learning_rate * step / recipe.warmup
    if recipe.schedule == "inverse_sqrt":
        return float(recipe.learning_rate * (max(recipe.warmup, 1) / step) ** 0.5)
    return recipe.learning_rate * (steps - step + 1) / (steps - recipe.warmup)


def build_optimizers(model: nn.Module, recipe: OptimizerSettings) -> list[torch.optim.Optimizer]:
    """Return Adam for all weights, or Muon for non-embedding matrices and Adam for the rest."""
    trainable = [weight for weight in model.parameters() if weight.requires_grad]
    embeddings = {module.weight for module in model.modules() if isinstance(module, nn.Embedding)}
    for_adam, for_muon = [], []
    for weight in trainable:
        if recipe.optimizer == "muon" and weight.ndim == 2 and weight not in embeddings:
            for_muon.append(weight)
        else:
            for_adam.append(weight)
    adam = torch.optim.Adam(for_adam, betas=recipe.betas, eps=recipe.epsilon, fused=True)
    return [adam, Muon(for_muon)] if for_muon else [adam]


class Muon(torch.optim.Optimizer):
    """Nesterov momentum whose update is made nearly orthogonal, and scaled to Adam's size.

    It matches `torch.optim.Muon(adjust_lr_fn="match_rms_adamw")`, except that torch's always
    computes in bfloat16, which is slow on a CPU that has to emulate it.
    """

    def __init__(self, matrices: list[nn.Parameter], lr: float = 1e-3) -> None:
        super().__init__(matrices, {"lr": lr, "momentum": 0.95})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        (group,) = self.param_groups
        by_shape = defaultdict(list)
        for weight in group["params"]:
            if weight.grad is not None:
                mean = self.state[weight].setdefault("mean", torch.zeros_like(weight))
                mean.lerp_(weight.grad, 1 - group["momentum"])
                by_shape[weight.shape].append((weight, weight.grad.lerp(mean, group["momentum"])))
        for shape, pairs in by_shape.items():
            updates = _orthogonalise(torch.stack([update for _, update in pairs]))
            for (weight, _), update in zip(pairs, updates, strict=True):
                weight.add_(update, alpha=-group["lr"] * 0.2 * max(shape) ** 0.5)


def _orthogonalise(x: torch.Tensor) -> torch.Tensor:
    """Push the singular values of [n, rows, columns] towards 1 in five Newton-Schulz steps."""
    if x.shape[1] > x.shape[2]:
        return _orthogonalise(x.mT).mT
    x = x / x.norm(dim=(1, 2), keepdim=True).clamp(min=1e-7)
    for _ in range(5):
        gram = x @ x.mT
        x = x.baddbmm(gram.baddbmm(gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x
