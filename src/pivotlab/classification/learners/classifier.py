"""An encoder with a head: for one text, for a pair, or for a choice among candidates."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any, Self

import torch
from safetensors.torch import load_file, save_file
from torch import nn
from transformers import AutoModel, AutoModelForSequenceClassification, AutoTokenizer

from pivotlab.classification.data.examples import Example, Probabilities
from pivotlab.classification.learners.base import CLASSIFIER
from pivotlab.classification.learners.unpadded import skip_padding
from pivotlab.runtime.checkpoints import Checkpoint
from pivotlab.runtime.memory import within_memory
from pivotlab.training.loop import Batch
from pivotlab.training.onednn import fast_linear

Encoded = list[dict[str, list[int]]]  # one sequence for an example, or one for each candidate

_HEAD = "head.safetensors"  # the weights of the multiple-choice head


class _Examples(Batch):
    """A batch. `present` and `label` have a row per example, other tensors one per sequence."""

    def rows(self, start: int, end: int) -> Batch:
        first, last = (int(self.tensors["present"][:place].sum()) for place in (start, end))
        tensors = {
            name: x[start:end] if name in ("present", "label") else x[first:last]
            for name, x in self.tensors.items()
        }
        return _Examples(tensors, self.size)


class Classifier(nn.Module):
    """An encoder with its usual classification head or, without `labels`, a multiple-choice head.

    In multiple choice, each candidate is scored alone by a linear layer on the first token, and
    the softmax runs over however many candidates the example has.
    """

    def __init__(self, folder: Path, labels: Sequence[str], max_tokens: int) -> None:
        super().__init__()
        self.labels = list(labels)
        self.tokenizer: Any = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
        self.max_tokens = max_tokens
        self.precision = "float32"  # of `probabilities`
        self.encoder: Any
        if labels:
            self.encoder = AutoModelForSequenceClassification.from_pretrained(
                folder,
                trust_remote_code=False,
                dtype=torch.float32,
                id2label=dict(enumerate(labels)),
                label2id={label: index for index, label in enumerate(labels)},
                ignore_mismatched_sizes=True,
            )
        else:
            self.encoder = AutoModel.from_pretrained(
                folder, trust_remote_code=False, dtype=torch.float32
            )
            self.head = nn.Linear(self.encoder.config.hidden_size, 1)
        self.skips_padding = skip_padding(self.encoder)

    def save(self, folder: Path, start: Checkpoint) -> None:
        self.encoder.save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)
        if not self.labels:
            save_file(self.head.state_dict(), folder / _HEAD)
        origin = {"encoder": start.name, "revision": start.revision}
        CLASSIFIER.write(folder, labels=self.labels, max_tokens=self.max_tokens, **origin)

    @classmethod
    def load(cls, folder: Path) -> Self:
        facts = CLASSIFIER.read(folder)
        model = cls(folder, facts["labels"], facts["max_tokens"])
        if not model.labels:
            model.head.load_state_dict(load_file(folder / _HEAD))
        return model

    def forward(self, label: torch.Tensor, **inputs: torch.Tensor) -> torch.Tensor:
        return nn.functional.cross_entropy(self.logits(**inputs), label, reduction="sum")

    def logits(self, present: torch.Tensor, **inputs: torch.Tensor) -> torch.Tensor:
        """Return logits of shape [examples, labels or candidates]. `present` masks out padding."""
        if self.skips_padding:
            inputs["real"] = inputs.pop("attention_mask").bool()
        with fast_linear():
            output = self.encoder(**inputs)
        if self.labels:
            return torch.as_tensor(output.logits).float()
        first = output.last_hidden_state[:, 0]  # [sequences, width]
        scores: torch.Tensor = self.head(first).float()
        return scores.new_full(present.shape, -torch.inf).masked_scatter(present, scores)

    def encode(self, example: Example) -> Encoded:
        return [tokenise(self.tokenizer, self.max_tokens, *texts) for texts in example.inputs]

    def too_long(self, example: Example) -> bool:
        return any(is_too_long(self.tokenizer, self.max_tokens, *x) for x in example.inputs)

    def collate(self, encoded: Sequence[Encoded], labels: Sequence[str] = ()) -> Batch:
        sequences = [sequence for example in encoded for sequence in example]
        tensors = dict(self.tokenizer.pad(sequences, return_tensors="pt"))
        counts = torch.tensor([len(example) for example in encoded])
        tensors["present"] = torch.arange(int(counts.max())) < counts[:, None]
        if labels:
            indices = [self.labels.index(x) if self.labels else int(x) for x in labels]
            tensors["label"] = torch.tensor(indices)
        return _Examples(tensors, len(encoded))

    @torch.no_grad()
    def probabilities(self, examples: Sequence[Example], batch: int) -> list[Probabilities]:
        """Return each example's probability for each label or candidate."""
        self.eval()
        encoded = [self.encode(example) for example in examples]
        order = sorted(range(len(examples)), key=lambda index: length(encoded[index]))

        def chances(indices: Sequence[int]) -> list[list[float]]:
            logits = self.logits(**self.collate([encoded[index] for index in indices]).on(self))
            return logits.softmax(dim=1).tolist()

        found = {}
        with self._in_precision():
            for start in range(0, len(order), batch):
                indices = order[start : start + batch]
                for index, row in zip(indices, within_memory(chances, indices), strict=True):
                    names = self.labels or list(map(str, range(len(examples[index].choices))))
                    found[index] = dict(zip(names, row, strict=False))
        return [found[index] for index in range(len(examples))]

    def _in_precision(self) -> AbstractContextManager[object]:
        if self.precision == "float32":
            return nullcontext()
        return torch.autocast(next(self.parameters()).device.type, getattr(torch, self.precision))


def tokenise(tokenizer: Any, max_tokens: int, *texts: str) -> dict[str, list[int]]:
    """Tokenise a text or a pair, without letting literal text become a special token."""
    encoding = dict(
        tokenizer(
            *texts,
            truncation=True,
            max_length=min(max_tokens, tokenizer.model_max_length),
            split_special_tokens=True,
            return_special_tokens_mask=True,
        )
    )
    # A unigram tokeniser still maps a literal `</s>` to the separator, so replace it with <unk>.
    marked = zip(encoding["input_ids"], encoding.pop("special_tokens_mask"), strict=True)
    special = set(tokenizer.all_special_ids)
    encoding["input_ids"] = [
        tokenizer.unk_token_id if index in special and not added else index
        for index, added in marked
    ]
    return encoding


def is_too_long(tokenizer: Any, max_tokens: int, *texts: str) -> bool:
    ids = tokenizer(*texts, split_special_tokens=True, verbose=False)["input_ids"]
    return bool(len(ids) > min(max_tokens, tokenizer.model_max_length))


def length(encoded: Encoded) -> int:
    return max(len(sequence["input_ids"]) for sequence in encoded)
