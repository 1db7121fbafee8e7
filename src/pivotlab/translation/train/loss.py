"""Label-smoothed cross-entropy for a translation model, computed in chunks to save memory."""

from typing import Any

import torch
from torch import nn

from pivotlab.engines.model.architecture import EOS, PAD


class TranslationLoss(nn.Module):
    """A model that returns its loss summed over target tokens, unsmoothed in evaluation mode."""

    def __init__(self, translator: Any, smoothing: float) -> None:
        super().__init__()
        self.translator = translator
        self.smoothing = smoothing

    def forward(self, source: torch.Tensor, target: torch.Tensor) -> torch.Tensor:
        states = self.translator.model(
            input_ids=source,
            attention_mask=source != PAD,
            decoder_input_ids=nn.functional.pad(target[:, :-1], (1, 0), value=EOS),
            use_cache=False,
        ).last_hidden_state  # [batch, length, width]
        is_token = target != PAD
        smoothing = self.smoothing if self.training else 0.0
        return projected_loss(
            states[is_token], self.translator.lm_head.weight, target[is_token], smoothing
        )


def projected_loss(
    states: torch.Tensor, table: torch.Tensor, target: torch.Tensor, smoothing: float
) -> torch.Tensor:
    """Return the summed cross-entropy of `states @ table.T` without holding all the logits."""
    loss: torch.Tensor = _ProjectedLoss.apply(  # type: ignore[no-untyped-call]
        states, table, target, smoothing, torch.is_grad_enabled()
    )
    return loss


class _ProjectedLoss(torch.autograd.Function):
    """A chunked loss whose forward pass also computes the gradient, softmax - smoothed target."""

    @staticmethod
    def forward(
        ctx: Any,
        states: torch.Tensor,  # [tokens, width]
        table: torch.Tensor,  # [vocabulary, width]
        target: torch.Tensor,  # [tokens]
        smoothing: float,
        with_gradient: bool,
    ) -> torch.Tensor:
        loss = table.new_zeros(())
        d_states, d_table = torch.zeros_like(states), torch.zeros_like(table)
        # A large embedding table does not fit a CPU's cache, so larger chunks read it less often.
        if states.is_cuda:
            rows = 4096
        elif len(table) < 16_000:
            rows = 512
        else:
            rows = 1280
        if torch.is_autocast_enabled(states.device.type):
            dtype = torch.get_autocast_dtype(states.device.type)
            states, table = states.to(dtype), table.to(dtype)
        for start in range(0, len(states), rows):
            chunk, gold = states[start : start + rows], target[start : start + rows]
            logits = chunk @ table.T
            loss += _to_gradient(logits, gold, smoothing)
            if with_gradient:
                d_states[start : start + rows] = logits @ table
                d_table += logits.T @ chunk
        ctx.save_for_backward(d_states, d_table)
        return loss

    @staticmethod
    def backward(ctx: Any, *d_loss: torch.Tensor) -> Any:
        d_states, d_table = ctx.saved_tensors
        return d_states * d_loss[0], d_table * d_loss[0], None, None, None


def _to_gradient(logits: torch.Tensor, target: torch.Tensor, smoothing: float) -> torch.Tensor:
    """Overwrite the logits with the gradient of their loss, and return that loss.

    The softmax needs float32. On a CPU it runs on blocks small enough to stay in the cache.
    """
    size = logits.shape[1]
    loss = logits.new_zeros((), dtype=torch.float32)
    rows = len(logits) if logits.is_cuda else max(1, 2**18 * torch.get_num_threads() // size)
    for block, gold in zip(logits.split(rows), target[:, None].split(rows), strict=True):
        log_p = block.float().log_softmax(dim=1)
        loss -= (1 - smoothing) * log_p.gather(1, gold).sum() + smoothing / size * log_p.sum()
        gradient = log_p.exp_().sub_(smoothing / size)
        block.copy_(gradient.scatter_(1, gold, gradient.gather(1, gold) - (1 - smoothing)))
    return loss
