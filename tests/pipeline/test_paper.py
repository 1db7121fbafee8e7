"""The `paper` profile under real DVC, with its data and models on a loopback server.

Only sizes, checkpoints and addresses differ from params.yaml. The server is shut down after
`pivotlab fetch`, so the pipeline runs with no network.
"""

import hashlib
import json
import re
import subprocess

import pytest

from pivotlab.classification.learners.stand_ins import stand_in
from pivotlab.core.files import read_lines, write_lines
from pivotlab.core.settings import read_params
from tests.benchmark_files import serve_all
from tests.conftest import ROOT
from tests.miniatures import identifier, phrase_lines, pretrained, subword_model
from tests.pipeline.projects import Project
from tests.servers import serving

LANGUAGES = ["de", "hi", "ha", "sr", "kab"]
SYSTEMS = ["mt-big", "mt-large", "mbart50", "m2m100-418m", "m2m100-1.2b", "copy", "unrelated"]
METRICS = {"bleu", "chrf", "spbleu", "comet"}
QUOTAS = [200, 200, 70, 50, 20]
TARGETS = {"pawsx": ["ko"], "marc": ["ja"], "xcopa": ["tr"], "xstorycloze": ["my"], "exams": ["tr"]}


def shrink(paper, server, models, comet):
    paper["testsets"] |= {"languages": LANGUAGES, "lines": 2}
    corpus, train = paper["corpus"], paper["train"]
    corpus["tiers"] = {"high": 200, "medium": 100, "low": 50, "extremely_low": 30}
    corpus |= {
        "quotas": {"ha": 70, "kab": 20},
        "valid_pairs": 5,
        "opus": {"api": server.url("api")},
    }
    paper["subwords"] |= {"size": 400, "sample_pairs": 600}
    for shape in train["models"].values():
        shape |= {key: shape[key] // 6 for key in ("encoder_layers", "decoder_layers")}
        shape |= {"width": 32, "feed_forward": 32, "heads": 2}
    train["data"] |= {"steps": 20, "batch_tokens": 200, "accumulate": 2, "watched": 5}
    train["recipe"] |= {"warmup": 2, "interval": 10}
    train["finetuned"]["mbart50"]["checkpoint"] = server.add_model(
        "mbart50", pretrained("mbart50", models / "mbart50")
    )
    for name in paper["translate"]["pretrained"]:
        paper["translate"]["pretrained"][name] = server.add_model(
            name, pretrained("m2m100", models / name)
        )
    paper["detector"]["model"] = str(identifier(models / "lid.bin", ["en", *LANGUAGES]))
    paper["score"]["spbleu"] = str(subword_model(models / "spm", vocab_size=200))
    script = [comet.python, "-I", ROOT / "tests" / "miniature_comet.py"]
    subprocess.run([*script, models / "comet", "test/comet-encoder"], check=True)
    server.add_model("comet-encoder", models / "comet" / "encoder")
    paper["score"]["comet"]["checkpoint"] = server.add_model("comet", models / "comet")
    paper["analyse"]["seen_pairs"] = {"m2m100-418m": "inputs/seen/m2m.txt"}


def shrink_classification(paper, server, models):
    for name, codes in {"xnli": ["de", "zh"], **TARGETS}.items():
        paper["tasks"][name] |= {"languages": codes}
    for name in ("xcopa", "xstorycloze", "exams", "openbookqa"):
        paper["tasks"][name]["train"] = 1
    paper["gap"]["groups"] = {"related": ["de"], "low_resource": ["om"]}
    engine = pretrained("nllb", models / "nllb", max_position_embeddings=512)
    paper["translate_tasks"]["engine"] = server.add_model("nllb", engine)
    paper["adapt"] |= {"steps": 2, "batch_tokens": 60, "accumulate": 2}
    paper["finetune"] |= {"seeds": [1, 2], "accumulate": 1}
    for name in paper["encoders"]["names"]:
        paper["encoders"]["names"][name] = server.add_model(name, stand_in(name).folder)


def pin_test_sets(server, project):
    """FLORES-200 and NTREX, which lacks Kabyle, as phrases on the server."""
    rows = ["name\turl\tsha256"]
    for code in ("en", *LANGUAGES):
        for name in [f"flores/{code}/dev", f"flores/{code}/devtest", f"ntrex/{code}"]:
            body = "\r\n".join(phrase_lines(code, 10, name.replace(f"/{code}", "", 1))).encode()
            server.files[name] = body
            row = f"{name}\t{server.url(name)}\t{hashlib.sha256(body).hexdigest()}"
            rows += [row] * (name != "ntrex/kab")
    write_lines(project.folder / "src/pivotlab/translation/corpus/testsets.tsv", rows)


@pytest.fixture(scope="module")
def paper(tmp_path_factory, comet):
    params = read_params(ROOT / "params.yaml") | {"profile": "paper", "model": "default"}
    with serving() as server:
        models = tmp_path_factory.mktemp("models")
        shrink(params["paper"], server, models, comet)
        shrink_classification(params["paper"], server, models)
        project = Project.create(*map(tmp_path_factory.mktemp, ("project", "cache")), params)
        write_lines(project.folder / "inputs/seen/m2m.txt", ["de-hi,hi-de"])
        pin_test_sets(server, project)
        serve_all(
            server, project.folder / "src/pivotlab/classification/data/benchmarks/readers.tsv"
        )
        for code in LANGUAGES:
            for corpus in ("Tatoeba", "WikiMatrix"):
                texts = (phrase_lines(x, 200, corpus) for x in ("en", code))
                server.faults[server.add_corpus(corpus, code, *texts)] = ["cut"]
        server.faults["api"] = [b"", 503]
        server.add_corpus("TED2020", "ha", ["one", "two", "three"], ["daya", "biyu"])

        hub = {"HF_ENDPOINT": server.url("")[:-1], "HF_HUB_CACHE": str(models / "hub")}
        project.env |= hub | {"HF_HUB_OFFLINE": "0", "HF_HUB_DISABLE_TELEMETRY": "1"}
        planning, fetching = project.run("pivotlab plan"), project.run("pivotlab fetch")
    project.planned, project.downloads = planning.stdout, planning.stderr + fetching.stderr
    project.env["HF_HUB_OFFLINE"] = "1"
    project.failure = project.run("dvc repro", 255).stderr
    project.log = project.run("dvc exp run -S +paper.corpus.opus.exclude=[TED2020]").stderr
    return project


def test_faults_are_retried_or_named_and_nothing_is_fetched_twice(paper):
    for reason in ("lists no corpora", "status 503", "broke off"):
        assert f"{reason}; trying again" in paper.downloads
    assert re.search(r"error: TED2020 .*en-ha.en has 3 lines, .*en-ha.ha has 2", paper.failure)
    assert "Traceback" not in paper.failure
    assert not re.search("trying again|Downloading (http|test/)", paper.failure + paper.log)


def test_each_language_has_exactly_its_quota(paper):
    assert paper.table("corpus", "paper").pairs.tolist() == QUOTAS
    train = paper.folder / "data/paper/corpus/train"
    assert [len(read_lines(train / f"en-{x}.{x}")) for x in LANGUAGES] == QUOTAS
    assert set(paper.table("sources", "paper").source) == {"OPUS/Tatoeba", "OPUS/WikiMatrix"}


def test_every_system_has_every_metric_where_it_applies(paper):
    table = paper.table("directions", "paper")
    sizes = table.groupby("system", sort=False).size()
    assert list(sizes.items()) == list(zip(SYSTEMS, [30, 30, 30, 20, 20, 30, 30], strict=True))
    assert table[["bleu", "chrf", "spbleu"]].notna().all(axis=None)
    assert table.comet.isna().equals((table.src == "kab") | (table.tgt == "kab"))
    assert table.query("system == 'copy' and tgt == 'hi'").off_target.eq(100).all()
    facts = json.loads((paper.folder / "reports/paper/pivotlab.json").read_text())
    assert facts["models"]["mbart50"]["pretrained"]["unseen"] == ["ha", "sr", "kab"]
    assert facts["translations"]["systems"]["m2m100-1.2b"]["left_out"] == ["kab"]


@pytest.mark.parametrize(
    "name", ["variation", "tiers", "correlations", "regressions", "groups", "seen", "languages"]
)
def test_each_table_covers_every_system_and_metric(paper, name):
    metrics = paper.table(name, "paper").groupby("system").metric.agg(set)
    assert all(metrics[system] >= METRICS for system in SYSTEMS)


def test_every_method_runs_where_the_paper_has_it(paper):
    table = paper.table("methods", "paper")
    official = table[table.method.str.endswith("official")]
    assert official.groupby("method").task.agg(list).to_dict() == {
        "translate-test-official": ["xnli", "xcopa"],
        "translate-train-official": ["xnli", "pawsx"],
    }
    rest = table.drop(official.index)
    # Two more encoders run two strategies, and so XLM-R has all the members of an ensemble.
    assert rest.groupby("task").size().to_dict() == dict.fromkeys(["xnli", *TARGETS], 9 + 2 * 2 + 1)
    assert rest.query("method == 'translate-test'").encoder.nunique() == 3
    assert (table.seeds == 2).all()
    gap = paper.table("gap", "paper")
    assert set(gap.task) == {"xnli", *TARGETS, "openbookqa"} - {"exams"}
    assert gap.iloc[:, 2:7].sum(axis=1).tolist() == pytest.approx(gap.total.tolist(), abs=1e-3)


def test_the_plan_foretold_the_runs_and_none_happened_twice(paper):
    planned = int(re.search(r"Classifiers to fine-tune +(\d+) runs", paper.planned)[1])
    assert len(re.findall(r"Classifier \S+: \d+% right", paper.log)) == planned
    assert re.search(r"Engines to adapt +12 runs", paper.planned)
    assert re.search(r"OPUS's files +5\.6 GB", paper.planned)  # 11 of 500,000 KiB
    assert re.search(r"Memory: training a model +8\.0 GB", paper.planned)
    assert "unknown" not in paper.planned


def test_each_stage_with_a_model_names_its_device_and_the_last_one_the_report(paper):
    assert paper.log.count("Running on ") >= 6
    assert paper.log.rstrip().endswith("The report is reports/paper/index.html")


def test_the_page_has_every_figure_and_marks_what_is_published(paper):
    folder = paper.folder / "reports" / "paper"
    assert {path.stem.partition("-")[0] for path in (folder / "figures").iterdir()} == {
        "distributions",
        "heat_map",
        "english_sides",
        "off_target",
        "curves",
        "seen_languages",
        "accuracy",
        "gap",
    }
    page = (folder / "index.html").read_text()
    assert re.search(r"mT-big \(published\)</td><td[^>]*>23\.1<", page)
    assert re.search(r"DeBERTaV3 \(published\)</td><td[^>]*>86\.7<", page)
    assert not re.search(r">(nan|None)<", page)
    quoting = [x.name for x in (folder / "tables").iterdir() if "published" in x.read_text()]
    assert quoting == ["claims.csv"]


def test_the_paper_profile_tests_every_claim_of_artetxe_et_al(paper):
    claims = paper.table("claims", "paper").query("paper == 'Artetxe et al.'")
    assert len(claims) == 11
    assert claims[~claims.claim.str.startswith("Where")].ours.notna().all()
