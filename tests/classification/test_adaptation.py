import random
from dataclasses import replace

import pytest
import torch
import transformers as hf
from safetensors.torch import load_file

from pivotlab.classification.adapt.adaptable import Adaptable
from pivotlab.classification.adapt.adaptation import Adaptation, AdaptSettings, adapt
from pivotlab.classification.adapt.batches import PairBatches
from pivotlab.classification.adapt.pairs import write_pairs
from pivotlab.core.errors import PivotlabError
from pivotlab.engines.checkpoints.documents import encode_document, translate_documents
from pivotlab.engines.checkpoints.engine import ModelEngine
from pivotlab.engines.checkpoints.families import open_family
from pivotlab.engines.decoding import Decoding, Runtime
from pivotlab.engines.jobs import TranslationJob
from pivotlab.runtime import cache
from pivotlab.runtime.checkpoints import find_checkpoint
from pivotlab.training.settings import OptimizerSettings
from pivotlab.translation.corpus.sources.phrases import draw_item, render
from tests.miniatures import PRETRAINED, pretrained

RECIPE = OptimizerSettings(
    learning_rate=3e-3, schedule="linear", warmup=10, clip_norm=1.0, interval=2
)
BRIEF = AdaptSettings(
    recipe=replace(RECIPE, precision="float32", warmup=1, epsilon=1e-4), steps=4, batch_tokens=150
)


def documents(count, seed):
    """English and German, with two or three fields."""
    rng = random.Random(seed)
    items = ([draw_item(rng, "country") for _ in range(rng.randint(2, 3))] for _ in range(count))
    return [tuple("\n".join(render([x], y) for x in row) for y in ("en", "de")) for row in items]


def job(engine, folder, settings, pairs=None, by_document=True):
    stored = write_pairs(folder / "pairs", pairs or documents(40, 0))
    checkpoint = find_checkpoint(str(engine))
    return Adaptation("", checkpoint, {"de": stored}, by_document, settings)


def adapted(*args, **kwargs):
    return adapt(job(*args, **kwargs), lambda point: None)[0]


@pytest.mark.parametrize("lora_rank", [None, 8])
@pytest.mark.slow
def test_document_adaptation_teaches_an_engine_to_keep_fields_apart(study, tmp_path, lora_rank):
    english, german = zip(*documents(50, "unseen"), strict=True)

    def kept_apart(steps):
        settings = AdaptSettings(
            recipe=replace(RECIPE, interval=100), steps=steps, batch_tokens=400, lora_rank=lora_rank
        )
        checkpoint = adapted(study / "models" / "tiny", tmp_path, settings, documents(1000, 0))
        outputs = translate_documents(
            ModelEngine(checkpoint, Runtime()), TranslationJob(german, "de", "en"), Decoding()
        )
        return sum(a == b for a, b in zip(outputs, english, strict=True))

    assert kept_apart(steps=1) < 5
    assert kept_apart(steps=400) >= 40


@pytest.mark.parametrize("lora_rank", [None, 2])
@pytest.mark.parametrize("family", [x for x in PRETRAINED if x != "marian"])
def test_the_separator_survives_saving_and_conversion_and_moves_no_tag(tmp_path, family, lora_rank):
    start = pretrained(family, tmp_path / "start")
    settings = replace(BRIEF, lora_rank=lora_rank, checkpointing=True)
    checkpoint = adapted(start, tmp_path, settings)
    before, after = (open_family(folder, "") for folder in (start, checkpoint.folder))
    assert after.separator == hf.AutoConfig.from_pretrained(start).vocab_size
    assert after.frame((), "de", "en") == before.frame((), "de", "en")
    assert after.encode("a <sep> b", "en") == before.encode("a <sep> b", "en")
    assert encode_document(after, "a <sep> b\n\nc", "en").count(after.separator) == 1

    table = (
        hf.AutoModelForSeq2SeqLM.from_pretrained(checkpoint.folder).get_input_embeddings().weight
    )
    assert not torch.equal(table[after.separator], table[after.end])  # where it started
    jobs = [TranslationJob(["Peru", "Japan und Kuba"], "de", "en")]
    fast, plain = (
        ModelEngine(checkpoint, Runtime(backend=name)).translate(
            jobs, Decoding(max_length_ratio=0.5)
        )
        for name in ("ctranslate2", "transformers")
    )
    assert fast == plain


@pytest.mark.parametrize("lora_rank", [None, 2])
@pytest.mark.parametrize("family", ["nllb", "t5", "flan"])
def test_a_saved_model_has_the_loss_that_transformers_gives_the_trained_one(
    tmp_path, family, lora_rank
):
    start = pretrained(family.replace("flan", "t5"), tmp_path / "start")
    if family == "flan":  # its output projection is not its embeddings
        untied = hf.T5ForConditionalGeneration.from_pretrained(start)
        untied.lm_head.weight = torch.nn.Parameter(torch.randn_like(untied.lm_head.weight))
        untied.save_pretrained(start)
    model = Adaptable(start, documents=True, lora_rank=lora_rank).train()
    with torch.no_grad():
        for weight in (x for x in model.parameters() if x.requires_grad):
            weight += 0.05 * torch.randn_like(weight)
    source, target = torch.tensor([[[7, model.separator, 9]], [[8, model.separator, 2]]])
    loss = model(source, target).item()
    model.save(tmp_path / "out")
    saved = hf.AutoModelForSeq2SeqLM.from_pretrained(tmp_path / "out")
    assert 3 * saved(source, labels=target).loss.item() == pytest.approx(loss, rel=1e-4)
    tied = torch.equal(saved.lm_head.weight[:9], saved.get_input_embeddings().weight[:9])
    assert tied == (family != "flan")


class StoppedError(Exception):
    pass


@pytest.mark.slow
def test_shards_passes_checkpointing_and_a_resume_all_end_in_the_same_weights(
    tmp_path, monkeypatch
):
    start = pretrained("nllb", tmp_path / "start", init_std=0.1)
    plain = load_file(adapted(start, tmp_path, BRIEF).folder / "model.safetensors")
    recipe = replace(BRIEF.recipe, checkpoint_seconds=0)
    sharded = replace(BRIEF, processes=2, accumulate=3, checkpointing=True, recipe=recipe)

    def stop(point):
        raise StoppedError

    with pytest.raises(StoppedError):  # one process leaves a checkpoint halfway
        adapt(job(start, tmp_path, replace(BRIEF, recipe=recipe)), stop)
    (halfway,) = cache.root().glob("engines/*.partial")
    with monkeypatch.context() as patch:  # and the sharded job an empty entry, to move it into
        patch.setattr(
            "pivotlab.classification.adapt.adaptation.run_group",
            lambda _, entry, *rest, **more: entry(None),
        )
        patch.setattr("pivotlab.classification.adapt.adaptation._train", lambda *args: stop(None))
        with pytest.raises(StoppedError):
            adapted(start, tmp_path, sharded)
    (waiting,) = set(cache.root().glob("engines/*.partial")) - {halfway}
    (halfway / "checkpoint.pt").rename(waiting / "checkpoint.pt")

    found = load_file(adapted(start, tmp_path, sharded).folder / "model.safetensors")
    torch.testing.assert_close(found, plain, atol=2e-5, rtol=0)
    untrained = load_file(start / "model.safetensors")["model.encoder.layers.0.fc1.weight"]
    assert (plain["model.encoder.layers.0.fc1.weight"] - untrained).abs().max() > 1e-3


def test_an_epoch_has_each_pair_once_and_counts_those_that_are_too_long(tmp_path):
    family = open_family(pretrained("nllb", tmp_path), "")
    texts = [*((f"e{n}", f"g{n}") for n in range(8)), ("a " * 99, "b")]
    shares = [
        PairBatches(family, {"de": texts}, "en", 1, 2, 1, slice(rank, None, 2)) for rank in (0, 1)
    ]
    assert shares[0].counts == {"pairs": 8, "too_long": 1}
    batches = [batch.tensors for step in (0, 1) for share in shares for batch in share(step)]
    pairs = [[family.write(x[side][0].tolist(), "en") for side in x] for x in batches]
    assert sorted(pairs) == [[f"g{n}", f"e{n}"] for n in range(8)]


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        ("A | B .", "A\n\nB"),
        ("A B .", None),
        ("A | B | C .", None),
        ("A | .", None),
        ("A | B", None),  # it ran into the length limit
    ],
)
def test_only_a_whole_output_with_every_field_is_taken(tmp_path, output, expected):
    engine = ModelEngine(find_checkpoint(str(pretrained("nllb", tmp_path))), Runtime())
    texts = TranslationJob(["a\n\nb", "a " * 200, ""], "de", "en")
    with pytest.raises(PivotlabError, match="not adapted to documents"):
        translate_documents(engine, texts, Decoding())
    engine.family.separator = 9999
    marks = {"|": (9999,), ".": (engine.family.end,)}
    ids = sum((marks.get(x) or engine.family.encode(x, "en") for x in output.split()), ())
    engine.generate = lambda requests, *rest: dict.fromkeys(requests, ids)
    assert translate_documents(engine, texts, Decoding()) == [expected, None, None]
