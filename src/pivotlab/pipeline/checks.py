"""The checks of `pivotlab doctor`. Each runs a path of the pipeline on a miniature.

A check takes a folder that all checks share, and returns what it saw or raises an error.
"""

import subprocess
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path

from filelock import FileLock, Timeout

from pivotlab.classification.adapt.adaptation import Adaptation, AdaptSettings, adapt
from pivotlab.classification.data.examples import Example
from pivotlab.classification.learners.base import ClassifierRun
from pivotlab.classification.learners.runs import RunResult, train_classifier
from pivotlab.classification.learners.settings import FinetuneSettings
from pivotlab.classification.learners.stand_ins import stand_in
from pivotlab.core.errors import PivotlabError
from pivotlab.core.languages import ENGLISH, TIERS
from pivotlab.engines.checkpoints.backends import BACKENDS, DecodingBatch
from pivotlab.engines.decoding import Decoding, Runtime
from pivotlab.engines.jobs import TranslationJob
from pivotlab.engines.model.architecture import EOS, Architecture, build_model
from pivotlab.engines.model.layout import MODEL
from pivotlab.engines.registry import open_engine
from pivotlab.runtime import hardware
from pivotlab.runtime.checkpoints import Checkpoint, find_checkpoint
from pivotlab.runtime.environments import find_environment
from pivotlab.runtime.jobs import run_jobs, use_cluster
from pivotlab.runtime.local import fresh_processes
from pivotlab.runtime.workers import JobSettings
from pivotlab.training.settings import OptimizerSettings
from pivotlab.translation.corpus.building import CorpusSettings, build_corpus
from pivotlab.translation.corpus.layout import read_testset
from pivotlab.translation.corpus.sources import phrases
from pivotlab.translation.corpus.subwords import SubwordSettings, learn_subwords
from pivotlab.translation.corpus.testsets import TestsetSettings, build_testsets
from pivotlab.translation.scoring.detection.building import DetectorSettings, build_detector
from pivotlab.translation.scoring.metrics.chrf import Chrf
from pivotlab.translation.train.settings import DataSettings
from pivotlab.translation.trainers import TrainSettings, train_models

_SHAPE = Architecture(encoder_layers=1, decoder_layers=1, width=64, feed_forward=128, heads=4)
_RECIPE = OptimizerSettings(learning_rate=0.005, schedule="linear", warmup=10, interval=20)
_LARGE = 10_000  # subwords: more than CTranslate2's GPU kernel for top-p can take


class NotInstalledError(PivotlabError):
    """An optional part is absent, which is no fault."""


@dataclass(frozen=True)
class Check:
    run: Callable[[Path], str]
    advice: str  # what to do if it fails
    needs: str = ""  # the check whose output it reads


def _require(is_met: bool, seen: str) -> str:
    if not is_met:
        raise PivotlabError(seen)
    return seen


def device(folder: Path) -> str:
    import torch

    unused, gpus = hardware.unused_gpu(), hardware.gpus()
    _require(not unused, f"The GPU is not used: {unused}")
    cuda = f", {gpus} visible, CUDA {torch.version.cuda}" if gpus else ""
    return f"{hardware.describe()}{cuda}; large models train in {_RECIPE.for_width().precision}"


def _can_lock(path: Path) -> bool:
    try:
        with FileLock(path, blocking=False):
            return True
    except Timeout:
        return False


def locks(folder: Path) -> str:
    with fresh_processes(1) as pool:
        with FileLock(path := folder / "lock"):
            _require(not pool.submit(_can_lock, path).result(), "Two processes held one lock")
        _require(pool.submit(_can_lock, path).result(), "A lock was not released")
    return "a lock keeps a second process out"


def corpus(folder: Path) -> str:
    sets = TestsetSettings(valid="cldr", test="cldr", languages=("de",))
    build_testsets(sets, folder / "testsets")
    settings = CorpusSettings(sources=("cldr",), tiers=dict.fromkeys(TIERS, 1000), valid_pairs=20)
    tables = build_corpus(settings, folder / "testsets", folder / "corpus")
    pieces = SubwordSettings(size=300, sample_pairs=1000)
    learn_subwords(pieces, folder / "corpus", folder / "subwords")
    return f"{tables['corpus'].pairs.sum():,} pairs cleaned, and subwords learnt"


def training(folder: Path) -> str:
    processes = max(1, hardware.gpus())
    settings = TrainSettings(
        models={"tiny": _SHAPE},
        data=DataSettings(steps=200, batch_tokens=400, accumulate=processes, watched=0),
        recipe=replace(_RECIPE, interval=100),
    )
    train_models(settings, folder / "corpus", folder / "subwords", folder / "models", None)
    facts = MODEL.read(folder / "models" / "tiny")
    seen = f"validation loss {facts['valid_loss']:.2f} in {facts['precision']}"
    return _require(facts["valid_loss"] < 4.5, f"{seen}; guessing gives 5.7")


def _translate(folder: Path, runtime: Runtime, shortlist: bool = False) -> list[str]:
    job = TranslationJob(read_testset(folder / "testsets", "test")[ENGLISH][:20], ENGLISH, "de")
    engine = open_engine(folder / "models" / "tiny", runtime)
    return engine.translate([job], Decoding(splitter=None, shortlist=shortlist))[0].texts


def _search_and_sample(folder: Path, runtime: Runtime) -> None:
    """Decode with an untrained model whose vocabulary is as large as a real one's needs to be."""
    if not (large := folder / "large").exists():
        build_model(_SHAPE, _LARGE).save_pretrained(large)
    backend = BACKENDS[runtime.backend](Checkpoint("large", large, "large"), runtime)
    batch = DecodingBatch([(7, 8, EOS)] * 8, [()] * 8, limit=8)
    next(backend.generate([batch], Decoding(beam=4)))
    (samples,) = backend.generate([batch], Decoding(top_p=0.8))
    _require(len(set(samples)) > 1, "Nucleus sampling gave the same output eight times")


def transformers(folder: Path) -> str:
    _search_and_sample(folder, runtime := Runtime(backend="transformers"))
    _require(all(_translate(folder, runtime)), "A translation is empty")
    return "beam search and nucleus sampling"


def ctranslate2(folder: Path) -> str:
    _search_and_sample(folder, Runtime())
    _require(all(_translate(folder, Runtime(precision="int8"), True)), "int8 gave an empty line")
    ours, theirs = (_translate(folder, x) for x in (Runtime(), Runtime(backend="transformers")))
    same = sum(map(str.__eq__, ours, theirs))
    seen = f"{same} of {len(ours)} lines are the same as with transformers"
    return _require(same >= 0.8 * len(ours), f"beam search, sampling, int8, shortlist; {seen}")


def adaptation(folder: Path) -> str:
    texts, curve = read_testset(folder / "testsets", "valid"), list[dict[str, float]]()
    pairs = list(zip(texts[ENGLISH][:8], texts["de"], strict=False))
    settings = AdaptSettings(recipe=_RECIPE, steps=40, batch_tokens=200, checkpointing=True)
    engine = find_checkpoint(str(folder / "models" / "tiny"))
    adapt(Adaptation("Adapting", engine, {"de": pairs}, True, settings), curve.append)
    first, last = curve[0]["train_loss"], curve[-1]["train_loss"]
    return _require(last < first, f"the loss went from {first:.2f} to {last:.2f}")


def classifier(learner: str, folder: Path) -> str:
    meanings = list(islice(phrases.meanings("doctor"), 24))
    rows = [(phrases.render(x, code), code) for x in meanings for code in (ENGLISH, "ru")]
    examples = [Example(str(n), (text,), code) for n, (text, code) in enumerate(rows)]
    recipe = replace(_RECIPE, learning_rate=0.002)
    settings = FinetuneSettings(recipe=recipe, learner=learner, batch=8, epochs=8)
    run = ClassifierRun("Classifier", stand_in("xlmr"), [examples], [examples], seed=1)
    result = RunResult.read(train_classifier(settings, run))
    right = result.summary.train_accuracy or 0
    return _require(right >= 90, f"{right:.0f}% right on its training data, in {result.precision}")


def scoring(folder: Path) -> str:
    import sacrebleu

    texts = read_testset(folder / "testsets", "test")
    ours = Chrf(texts["de"], "de").score(texts[ENGLISH])
    theirs = sacrebleu.corpus_chrf(texts[ENGLISH], [texts["de"]], word_order=2).score
    _require(abs(ours - theirs) < 1e-3, f"chrF++ is {ours}, but {theirs} by sacrebleu")
    data = folder / "corpus", folder / "testsets", folder / "detector"
    build_detector(DetectorSettings(lines=100), *data)
    return "chrF++ agrees with sacrebleu, and fastText trains a language detector"


def environment(name: str, library: str, folder: Path) -> str:
    try:
        python = find_environment(name, library).python
    except PivotlabError:
        raise NotInstalledError(f"not installed; `make {name}` builds it") from None
    code = f"import {name}, torch; print('cuda' if torch.cuda.is_available() else 'cpu')"
    done = subprocess.run([python, "-I", "-c", code], capture_output=True, text=True)
    _require(not done.returncode, done.stderr.strip().rpartition("\n")[2])
    found = done.stdout.split()[-1]
    return _require(found == hardware.device(), f"it imports, and would run on the {found.upper()}")


def _on_node(lock: Path) -> str:
    _require(lock.exists(), "The node cannot see the work cache")
    _require(not _can_lock(lock), "A lock on the work cache does not hold across nodes")
    return device(lock.parent)


def slurm(jobs: JobSettings, folder: Path) -> str:
    use_cluster(replace(jobs, minutes=min(jobs.minutes, 10)))
    with FileLock(lock := folder / "lock"):
        (seen,) = run_jobs("Waiting for Slurm", _on_node, [lock], model=True)
    return f"a job saw the cache and its lock, and had {seen}"


_TORCH = "Reinstall torch for this machine, and check with `nvidia-smi` that the GPU is free."
_PINNED = "Reinstall the libraries at the versions in requirements.txt."
CHECKS = {
    "Device": Check(device, 'Mend that or, to use the CPU, set CUDA_VISIBLE_DEVICES="".'),
    "Cache locks": Check(locks, "Point PIVOTLAB_CACHE at a file system that has locks."),
    "Corpus": Check(corpus, f"{_PINNED} Python needs its sqlite3 module."),
    "Training": Check(training, f"{_TORCH} Try recipe.precision: float32.", "Corpus"),
    "transformers": Check(transformers, _TORCH, "Training"),
    "CTranslate2": Check(
        ctranslate2, "On a GPU, run `make cuda`. Or set the back end to transformers.", "Training"
    ),
    "Adaptation": Check(adaptation, _TORCH, "Training"),
    "Fine-tuning": Check(partial(classifier, "finetune"), _TORCH),
    "Linear probe": Check(partial(classifier, "probe"), _PINNED),
    "Scoring": Check(scoring, _PINNED, "Corpus"),
    "COMET": Check(
        partial(environment, "comet", "unbabel_comet"),
        "Remove .venv-comet, run `make comet`, and give it a build of torch for this device.",
    ),
    "fairseq": Check(
        partial(environment, "fairseq", "fairseq"),
        "Remove .venv-fairseq, run `make fairseq`, and give it a build of torch for this device.",
    ),
}


def slurm_check(jobs: JobSettings) -> Check:
    advice = "Check the `jobs` settings, and that all nodes share the environment and the cache."
    return Check(partial(slurm, jobs), advice)
