import math
from collections import Counter
from functools import cache
from types import SimpleNamespace

import pytest
import torch

from pivotlab.engines.checkpoints.engine import ModelEngine
from pivotlab.engines.checkpoints.shards import Request
from pivotlab.engines.decoding import Decoding, Runtime
from pivotlab.engines.jobs import TranslationJob
from pivotlab.runtime.checkpoints import find_checkpoint
from pivotlab.translation.corpus.layout import read_testset
from pivotlab.translation.remedies.contrastive import Contrastive
from pivotlab.translation.remedies.pivot import Pivot
from pivotlab.translation.remedies.search import search
from tests.miniatures import pretrained

GREEDY = Decoding(splitter=None)


def test_the_pivot_is_two_plain_translations_and_takes_each_source_into_english_once(study):
    model = find_checkpoint(str(study / "models" / "tiny")), Runtime()
    lines = {x: [*y[:5], ""] for x, y in read_testset(study / "testsets", "references").items()}
    jobs = [TranslationJob(lines[x], x, y) for x, y in (("de", "hi"), ("de", "en"), ("en", "hi"))]
    _, english, direct = (x.texts for x in ModelEngine(*model).translate(jobs, GREEDY))
    (onward,) = ModelEngine(*model).translate([TranslationJob(english, "en", "hi")], GREEDY)

    inner, asked, progress = ModelEngine(*model), [], []
    real = inner.translate_segments
    inner.translate_segments = lambda new, *rest: asked.extend(new) or real(new, *rest)
    found = Pivot(inner).translate(jobs, GREEDY, progress.append)
    assert [x.texts for x in found] == [onward.texts, english, direct]
    assert [x.target for x in asked if x.source == "de"] == ["en"] * 5
    assert sum(progress) == 18


@pytest.fixture(scope="module", params=["nllb", "t5"])
def endless(request, tmp_path_factory):
    """A contrastive engine whose model never ends an output."""
    folder = pretrained(request.param, tmp_path_factory.mktemp(request.param))
    engine = Contrastive(find_checkpoint(str(folder)), Runtime(), 0.4)
    head = engine.generate.load().model.lm_head
    barred = torch.tensor([engine.family.end])
    head.register_forward_hook(lambda _, inputs, logits: logits.index_fill(-1, barred, -1e4))
    return engine


def searched(engine, pieces, source, target, beam, limit):
    """The paper's formula, with no batch and no decoder cache. No output may end."""
    model = engine.generate.load().model

    @cache
    def encoded(framed):
        return model.get_encoder()(torch.tensor([framed]))

    def chances(language, output):
        framed, prefix = engine.family.frame(pieces, source, language)
        start = torch.tensor([[model.config.decoder_start_token_id, *prefix, *output]])
        logits = model(encoder_outputs=encoded(framed), decoder_input_ids=start).logits
        return logits[0, -1].softmax(dim=0)

    best = [(0.0, ())]
    for _ in range(limit):
        longer = []
        for score, output in best:
            rivals = sum(chances(x, output) for x in {"en", source} - {target})
            left = chances(target, output) - engine.weight * rivals
            scored = enumerate(left.tolist())
            longer += [(score + math.log(x), (*output, n)) for n, x in scored if x > 0]
        best = sorted(longer, reverse=True)[:beam]
    return best[0][1]


@pytest.mark.parametrize("beam", [1, 3])
@pytest.mark.parametrize("direction", [("de", "fr"), ("en", "de"), ("de", "en")])
@torch.no_grad()
def test_contrastive_decoding_follows_its_formula(endless, direction, beam):
    engine, decoding = endless, Decoding(beam=beam)
    texts = ["ab", "x"]
    requests = [Request(engine.family.encode(x, direction[0]), *direction) for x in texts]
    found = engine.generate(requests, decoding, lambda share: None)
    for request in requests:
        assert found[request] == searched(engine, *request, beam, len(found[request]))


def test_each_weight_has_its_own_cache_entry(tmp_path):
    model = find_checkpoint(str(pretrained("nllb", tmp_path))), Runtime(backend="transformers")
    engines = ModelEngine(*model), Contrastive(*model, 1e-9), Contrastive(*model, 0.9)
    plain, weak, strong = (
        x.translate([TranslationJob(["abc", "de"], "de", "fr")], GREEDY) for x in engines
    )
    assert plain == weak != strong


@pytest.mark.parametrize(
    "options",
    [
        {"beam": 1},
        {"beam": 4, "length_penalty": 0.3},
        {"beam": 2, "no_repeat_ngram": 1, "length_penalty": 2},
        {"beam": 3, "max_length_ratio": 0.1},
    ],
)
def test_without_rivals_the_search_is_that_of_transformers(study, options):
    model = find_checkpoint(str(study / "models" / "tiny")), Runtime(backend="transformers")
    lines = read_testset(study / "testsets", "references")
    jobs = [TranslationJob(lines["de"], "de", "hi"), TranslationJob(lines["en"], "en", "de")]
    decoding = Decoding(splitter=None, **options)
    assert Contrastive(*model, 0).translate(jobs, decoding) == ModelEngine(*model).translate(
        jobs, decoding
    )


def test_samples_follow_the_nucleus():
    chances, count = torch.tensor([0.5, 0.05, 0.3, 0.15]), 4000
    mixture = SimpleNamespace(
        start=torch.zeros(count, 1, 1, dtype=int),
        end=1,
        scores=lambda: chances.log().repeat(count, 1, 1),
    )
    torch.manual_seed(0)
    drawn = Counter(search(mixture, Decoding(top_p=0.75), limit=1))
    assert {x: y / count for x, y in drawn.items()} == pytest.approx(
        {(0,): 5 / 8, (2,): 3 / 8}, abs=0.03
    )
