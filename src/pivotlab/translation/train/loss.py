"""A translation model's loss: label-smoothed cross-entropy, or a function of the user's."""

from functools import cached_property
from typing import Any

import torch
from torch import nn

from pivotlab.core.errors import PivotlabError
from pivotlab.engines.model.architecture import EOS, PAD
from pivotlab.engines.model.vocabulary import Vocabulary
from pivotlab.runtime.additions import defined_at
from pivotlab.training.onednn import product
from pivotlab.translation.train.own_loss import OwnLoss


class TranslationLoss(nn.Module):
    """A model that returns its loss summed over target tokens.

    In evaluation mode that is always plain cross-entropy on the text, without any tag before it.
    Validation losses can therefore be compared, whatever the smoothing, the loss and the tags.
    """

    def __init__(
        self,
        translator: Any,
        smoothing: float,
        vocabulary: Vocabulary | None = None,
        own_loss: OwnLoss | None = None,
    ) -> None:
        super().__init__()
        self.translator = translator
        self.smoothing = smoothing
        self.vocabulary = vocabulary
        self.own_loss = own_loss

    def forward(self, source: torch.Tensor, target: torch.Tensor) -> torch.Tensor:
        batch = LossBatch(self.translator, source, target, self.smoothing, self.vocabulary)
        if self.training and self.own_loss:
            return _summed(self.own_loss, batch)
        is_scored = batch.target_mask
        if not self.training and self.vocabulary and self.vocabulary.tagging.decoder:
            is_scored[:, 0] = False
        return projected_loss(
            batch.decoder_states[is_scored],
            self.translator.lm_head.weight,
            target[is_scored],
            self.smoothing if self.training else 0.0,
        )


class LossBatch:
    """A training batch and the model's outputs on it, each computed when it is first read.

    This is what a loss of the user's is given. docs/extending.md lists its attributes.
    """

    def __init__(
        self,
        model: Any,
        source: torch.Tensor,  # [sentences, source length]
        target: torch.Tensor,  # [sentences, target length]
        label_smoothing: float,
        vocabulary: Vocabulary | None,
    ) -> None:
        self.model = model
        self.source = source
        self.target = target
        self.source_mask = source != PAD
        self.target_mask = target != PAD
        self._smoothing = label_smoothing
        self._vocabulary = vocabulary

    def again(self) -> "LossBatch":
        """Return the same batch for another pass through the model, with other dropout masks."""
        return LossBatch(self.model, self.source, self.target, self._smoothing, self._vocabulary)

    @cached_property
    def _outputs(self) -> Any:
        return self.model.model(
            input_ids=self.source,
            attention_mask=self.source_mask,
            decoder_input_ids=nn.functional.pad(self.target[:, :-1], (1, 0), value=EOS),
            use_cache=False,
        )

    @property
    def encoder_states(self) -> torch.Tensor:  # [sentences, source length, width]
        states: torch.Tensor = self._outputs.encoder_last_hidden_state
        return states

    @property
    def decoder_states(self) -> torch.Tensor:  # [sentences, target length, width]
        states: torch.Tensor = self._outputs.last_hidden_state
        return states

    @cached_property
    def labels(self) -> torch.Tensor:  # [tokens]
        return self.target[self.target_mask]

    @cached_property
    def logits(self) -> torch.Tensor:  # [tokens, vocabulary]
        logits: torch.Tensor = self.model.lm_head(self.decoder_states[self.target_mask])
        return logits.float()

    @cached_property
    def cross_entropy(self) -> torch.Tensor:  # [tokens]
        return nn.functional.cross_entropy(
            self.logits, self.labels, reduction="none", label_smoothing=self._smoothing
        )

    @cached_property
    def target_languages(self) -> list[str]:
        assert self._vocabulary
        languages = {tag: language for language, tag in self._vocabulary.tags.items()}
        tagged = self.target if self._vocabulary.tagging.decoder else self.source
        return [languages[self._vocabulary.symbols[tag]] for tag in tagged[:, 0].tolist()]


def _summed(own_loss: OwnLoss, batch: LossBatch) -> torch.Tensor:
    """Add up what the user's function returns.

    One number is refused, since it may be a mean. A mean would weigh the batches of an update
    alike, whatever their sizes, and would be divided by the number of tokens a second time.
    """
    losses = own_loss.function(batch, **own_loss.options)
    if not isinstance(losses, torch.Tensor) or losses.ndim != 1:
        found = list(losses.shape) if isinstance(losses, torch.Tensor) else type(losses).__name__
        raise PivotlabError(
            f"{defined_at(own_loss.function)} must return a vector, with a loss for each token or "
            f"sentence, and not their sum or mean. It returned {found or 'one number'}."
        )
    if not losses.requires_grad:
        raise PivotlabError(f"{defined_at(own_loss.function)} returned losses without a gradient")
    return losses.float().sum()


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
            logits = product(chunk, table.T)
            loss += _to_gradient(logits, gold, smoothing)
            if with_gradient:
                d_states[start : start + rows] = product(logits, table)
                d_table += product(chunk.T, logits).T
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
