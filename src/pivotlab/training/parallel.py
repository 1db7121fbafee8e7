"""Distributed training, with the model either replicated or sharded across processes."""

from collections.abc import Iterable
from itertools import islice
from typing import Any

import torch
from accelerate.utils import FullyShardedDataParallelPlugin, fsdp2_prepare_model, recursively_apply
from torch import nn
from torch.distributed.tensor import DTensor, distribute_tensor

from pivotlab.core.errors import PivotlabError
from pivotlab.runtime import group
from pivotlab.training.loop import Batch, TrainingState, summed_loss


class _GroupState(TrainingState):
    def _total(self, value: float | torch.Tensor) -> torch.Tensor:
        tensor = torch.as_tensor(value, dtype=torch.float32, device=self.accelerator.device)
        return torch.as_tensor(self.accelerator.reduce(tensor, "sum"))

    def agreed(self, choice: bool) -> bool:
        return bool(self._total(choice) > 0)


class ReplicatedState(_GroupState):
    """Data-parallel training, in which each of n processes runs every n-th micro-batch.

    Gradients are summed once, after the last backward pass. DistributedDataParallel would sum them
    during that pass, and then a process that runs out of memory could not tell the others so.
    """

    def place(self, model: nn.Module) -> Any:
        return self.accelerator.prepare_model(model, evaluation_mode=True)

    def gradients(self, passes: list[tuple[int, Batch]], size: float) -> torch.Tensor:
        loss = super().gradients(passes[group.rank() :: group.size()], size)
        for weight in self.model.parameters():
            if weight.requires_grad:
                own = torch.zeros_like(weight) if weight.grad is None else weight.grad
                weight.grad = self._total(own)
        return self._total(loss)

    def mean_loss(self, batches: Iterable[Batch]) -> float:
        loss, size = summed_loss(self.model, islice(batches, group.rank(), None, group.size()))
        return (self._total(loss) / self._total(size)).item()


def whole(value: Any) -> Any:
    """Gather sharded tensors. All processes must call this; only rank 0 receives the data."""

    def gather(shard: DTensor) -> torch.Tensor | None:
        tensor = shard.full_tensor()
        return tensor.cpu() if group.rank() == 0 else None

    return recursively_apply(gather, value, test_type=lambda leaf: isinstance(leaf, DTensor))


class ShardedState(_GroupState):
    """FSDP training, in which each process supplies its own batches, and all equally many.

    A checkpoint holds unsharded tensors, like that of a single process.
    """

    def place(self, model: nn.Module) -> Any:
        # `prepare` shards only on GPUs. Calling its steps directly also works on CPUs, as in tests.
        layers: set[str] = set()
        for module in model.modules():
            layers.update(getattr(module, "_no_split_modules", ()))
        self.accelerator.state.fsdp_plugin = FullyShardedDataParallelPlugin(
            fsdp_version=2,
            auto_wrap_policy="transformer_based_wrap",
            transformer_cls_names_to_wrap=sorted(layers),
        )
        sharded = fsdp2_prepare_model(self.accelerator, model)
        return self.accelerator.prepare_model(sharded, device_placement=False, evaluation_mode=True)

    def gradients(self, passes: list[tuple[int, Batch]], size: float) -> torch.Tensor:
        """Backpropagate the loss divided by the ranks' mean `size`, as FSDP averages gradients."""
        mean_size = self._total(size).item() / group.size()
        return self._total(super().gradients(passes, mean_size)) / group.size()

    def on_lack_of_memory(self) -> None:
        raise PivotlabError(
            "Sharded training ran out of memory, and its processes cannot split a batch on their "
            "own. Raise adapt.accumulate."
        )

    def state(self) -> dict[str, Any]:
        return dict(whole(super().state()))

    def restore(self, state: dict[str, Any]) -> None:
        def shard(tensor: torch.Tensor, like: Any) -> torch.Tensor:
            if not tensor.ndim:  # the optimiser's step counter
                return tensor
            return distribute_tensor(tensor, like.device_mesh, like.placements, src_data_rank=None)

        state["weights"] = {
            name: shard(state["weights"][name], weight) for name, weight in self.weights()
        }
        for optimizer, saved in zip(self.optimizers, state["parts"], strict=False):
            weights = [weight for part in optimizer.param_groups for weight in part["params"]]
            for index, moments in saved["state"].items():
                for name, moment in moments.items():
                    moments[name] = shard(moment, weights[index])
        super().restore(state)
