"""The plan that `compare` and `diagnose` print: the data, the work, and how long it should take."""

import time
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from statistics import fmean
from typing import Any

from pivotlab.classification.data.splits import TaskSplit
from pivotlab.classification.data.user.task import ByLanguage
from pivotlab.classification.learners.encoders import find_encoder
from pivotlab.classification.learners.int8 import shared_tokenizer
from pivotlab.classification.learners.registry import LEARNERS
from pivotlab.classification.plan import PlannedRun
from pivotlab.classification.serving.engines import location
from pivotlab.classification.workload import Workload
from pivotlab.core.sampling import evenly_spaced
from pivotlab.core.varieties import language_name
from pivotlab.engines.checkpoints.engine import ModelEngine
from pivotlab.report.wording import counted
from pivotlab.runtime import hardware
from pivotlab.runtime.checkpoints import find_checkpoint
from pivotlab.runtime.console import log
from pivotlab.user_study.settings import StudySettings
from pivotlab.user_study.study import EngineStudy, UserStudy

# The speed of each kind of work, as a share of the speed of a large float32 matrix product.
_SPEED = {"translate": 0.5, "float32": 0.7, "int8": 2.0, "regression": 0.3, "train": 0.35}
_GRADIENTS = 100  # that logistic regression computes in one fit, roughly
_EPOCHS = 8  # passes over as many examples as there are originals, until training stops
_START = 3  # seconds to load a model


@dataclass(frozen=True)
class _Encoder:
    weights: int  # in its layers
    width: int
    tokens: float  # in an average example, over all its texts


def describe(own: UserStudy, learners: Mapping[str, str], leaders: int | None = None) -> str:
    """Summarise the data and the work. `learners` has a remark for each learner that may run.

    If `leaders` is given, at most that many strategies are fine-tuned. This also checks that the
    models open, and warns of texts that are too long for them.
    """
    task, settings, tune = own.task, own.settings, own.settings.finetune
    load = Workload(own.first.study.data, settings.translate_tasks.beam.splitter)
    plans = [part.plan for part in own.parts.values()]
    runs = [run for plan in plans for run in plan.runs(own.encoders, tune.seeds, tune.gap_seeds)]
    encoders = {name: _measure(name, own) for name in dict.fromkeys(run.encoder for run in runs)}
    labels = Counter(row.example.label for rows in task.train.values() for row in rows)
    source = language_name(task.source)
    training, test = f"{len(task.train[task.source]):,} {source} examples", _sizes(task.tests)
    if further := _sizes({code: task.train[code] for code in own.planned.labelled}):
        training += f", and {further}"
    if len(task.tests) > 1:
        test += f"; {task.linked}"
    about = {
        "Training": training,
        "Labels": ", ".join(f"{label!r} {count:,}" for label, count in labels.most_common()),
        "Dev": _sizes(task.dev),
        "Test": test,
        "Methods": ", ".join(own.planned.methods),
        "The gap for": ", ".join(own.planned.gap),
        "Encoders": ", ".join(encoders),
    }
    tokens = fmean(encoder.tokens for encoder in encoders.values())
    lines = list(about.items())
    lines += [x for part in own.parts.values() for x in _engine_lines(part, settings, load, tokens)]

    def probing(run: PlannedRun[str]) -> float:
        model, size = encoders[run.encoder], _examples(load, run.train)
        texts = (size + _examples(load, run.tests)) * model.tokens
        fitted = size + 3 * tune.probe.folds * min(size, tune.probe.tuned_on or size)
        regression = 4 * _GRADIENTS * fitted * model.width * len(labels) / _SPEED["regression"]
        return 2 * model.weights * texts / _SPEED[tune.probe.precision] + regression

    def finetuning(run: PlannedRun[str]) -> float:
        model, size = encoders[run.encoder], tune.epochs_for(run) * _examples(load, run.train)
        if tune.held_out:
            size = min(size, _EPOCHS * _examples(load, run.train[: run.originals]))
        return 6 * model.weights * model.tokens * size / _SPEED["train"]

    for name, remark in learners.items():
        learner, count = LEARNERS[name], len(runs)
        works = list(map(finetuning if learner.updates_encoder else probing, runs))
        if learner.updates_encoder and leaders is not None:
            count = min(count, leaders * len(tune.seeds))
        work_done = remark or counted(count, "classifier")
        if count:
            work_done += f"; {_time(count * fmean(works), count)}"
        lines.append((learner.activity, work_done))
    return "\n".join(f"{title:<13}{text}" for title, text in lines if text)


def _engine_lines(
    part: EngineStudy, settings: StudySettings, load: Workload, tokens: float
) -> Iterator[tuple[str, str]]:
    """Describe one engine's work. `tokens` is the length of an average example."""
    engine, splits = part.assignment.engine, part.plan.splits("translated_tasks", "adapted_tasks")
    if not (engine and splits):
        return
    label, sentences = part.assignment.label, f"about {load.sentences(splits):,.0f} sentences"
    yield "Engine", f"{engine.name}, as @{label}" if label else engine.name
    yield from (("", note) for note in part.assignment.notes)
    if not isinstance(engine, ModelEngine):
        yield "Translating", sentences
        return
    config = _config(location(engine))
    encoder, beam = _weights(config), settings.translate_tasks.beam.beam
    decoder = 4 * encoder / 3 + config.vocab_size * config.hidden_size
    work = 2 * (encoder + beam * decoder) * tokens * _examples(load, splits)
    yield "Translating", f"{sentences}; {_time(work / _SPEED['translate'])}"
    if engines := len(part.plan.adapted_engines()):
        steps, batch = settings.adapt.steps, settings.adapt.batch_tokens
        work = 6 * (encoder + decoder) * engines * steps * batch / _SPEED["train"]
        yield "Adapting", f"{engines} engines, {steps:,} updates each; {_time(work, engines)}"


def _sizes(sets: ByLanguage) -> str:
    return ", ".join(f"{code} {len(rows):,}" for code, rows in sets.items())


def _examples(load: Workload, splits: Iterable[TaskSplit]) -> int:
    return sum(load.size(split).examples for split in splits)


def _config(name: str) -> Any:
    from transformers import AutoConfig

    return AutoConfig.from_pretrained(
        find_checkpoint(name, weights=False).folder, trust_remote_code=False
    )


def _weights(config: Any) -> int:
    return int(12 * config.hidden_size**2 * config.num_hidden_layers)


def _measure(name: str, own: UserStudy) -> _Encoder:
    """Measure the task's texts in an encoder's tokens, and warn of those that it cannot read."""
    tokenizer = shared_tokenizer(find_encoder(name).folder, name)
    limit, task = min(own.settings.finetune.max_tokens, tokenizer.model_max_length), own.task
    sets = [task.train, task.tests, task.dev]
    if name not in own.encoders["multilingual"]:  # it reads only the source language
        sets = [{task.source: x.get(task.source, [])} for x in sets]
    examples = [row.example for x in sets for rows in x.values() for row in rows]

    def lengths(inputs: Sequence[tuple[str, ...]]) -> list[int]:
        found = tokenizer(*map(list, zip(*inputs, strict=True)), verbose=False)["input_ids"]
        return list(map(len, found))

    # A text has hardly more tokens than bytes, so short ones need not be tokenised.
    longer = (x for x in examples if len("".join(x.fields).encode()) + len(x.cue) > limit / 2)
    if count := sum(max(lengths(example.inputs)) > limit for example in longer):
        log.warning(
            "%d of %d examples are longer than the %d tokens that %s reads, so their ends are "
            "ignored. The setting finetune.max_tokens raises that, up to the encoder's own limit",
            count,
            len(examples),
            limit,
            name,
        )
    tokens = fmean(sum(lengths(example.inputs)) for example in evenly_spaced(examples, 200))
    return _Encoder(_weights(config := _config(name)), config.hidden_size, tokens)


@cache
def _operations_per_second() -> float:
    """Time a float32 matrix product on this machine's device."""
    import torch

    size = 512 if hardware.device() == "cpu" else 4096
    matrix, times = torch.ones(size, size, device=hardware.device()), []
    for _ in range(5):
        start = time.perf_counter()
        (matrix @ matrix)[0, 0].item()
        times.append(time.perf_counter() - start)
    return 2 * size**3 / min(times)


def _time(operations: float, models: int = 1) -> str:
    seconds = operations / _operations_per_second() + _START * models
    for unit, length in (("hours", 3600), ("minutes", 60)):
        if seconds >= 1.5 * length:
            return f"roughly {seconds / length:.0f} {unit}"
    return f"roughly {max(5, 5 * round(seconds / 5))} seconds"
