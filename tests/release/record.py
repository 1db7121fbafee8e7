"""Record what a release stores and answers, as `tests/release/<commit>.tar.xz`.

Run it once for each release, from a checkout of that release:

    PYTHONPATH=src:. python <today's checkout>/tests/release/record.py <commit>
"""

import json
import os
import runpy
import shutil
import sys
import tarfile
import tempfile
from pathlib import Path

import interface
import later_program
import pandas as pd
import program
import transformers
from ruamel.yaml import YAML

from pivotlab.classification.learners.stand_ins import stand_in
from pivotlab.core.settings import read_params
from pivotlab.pipeline.profile import read_profile
from tests.conftest import ROOT
from tests.miniatures import TIERS
from tests.pipeline.projects import shrunk

KEPT = [
    "params.yaml",
    "released-params.yaml",
    "expected.json",
    "*.csv",
    "encoder",
    "run",
    "probe-*",
    "data",
    "reports/demo/tables",
    "reports/demo/*.json",
]
UNKEPT = shutil.ignore_patterns("figures", "index.html")


def write_encoder():
    """A BERT with fresh weights, narrow enough to be kept in git."""
    folder = stand_in("minilm").folder
    shape = {"hidden_size": 16, "intermediate_size": 32, "num_hidden_layers": 1}
    config = transformers.AutoConfig.from_pretrained(folder, **shape)
    transformers.AutoModel.from_config(config).save_pretrained("encoder")
    transformers.AutoTokenizer.from_pretrained(folder).save_pretrained("encoder")


def run_pipeline():
    """The model learns well, so that no translation hangs on how a CPU rounds."""
    params = shrunk()
    demo = params["demo"]
    demo["testsets"]["languages"] = ["de", "hi", "no", "am", "fr"]
    demo["corpus"]["tiers"] = TIERS
    demo["subwords"] |= {"size": 600, "sample_pairs": 3000}
    shape = {"encoder_layers": 1, "decoder_layers": 1, "width": 48, "positions": 64}
    demo["train"]["models"]["tiny"] |= shape
    demo["train"]["data"] |= {"steps": 700, "batch_tokens": 512}
    demo["train"]["recipe"] |= {"learning_rate": 0.01, "interval": 350}
    demo["encoders"] = {"multilingual": "encoder", "english": "encoder"}
    YAML().dump(params, Path("params.yaml"))
    for stage in read_params(ROOT / "dvc.yaml")["stages"].values():
        _, script, *arguments = stage["do"]["cmd"].replace("${item}", "demo").split()
        sys.argv = [script, *arguments]
        runpy.run_path(str(ROOT / script), run_name="__main__")
    shutil.rmtree("data/demo/detector")  # 60 MB, which the tests make again


def write_user_files():
    from tests.own_data import labelled

    labelled("en", 48, 1).to_csv("train.csv", index=False)
    labelled("en", 20, 2).to_csv("english.csv", index=False)
    labelled("de", 20, 2).to_csv("test.csv", index=False)
    corpus = pd.read_csv("reports/demo/tables/corpus.csv")
    corpus[["language", "pairs"]].to_csv("sizes.csv", index=False)


def write_probe(precision):
    """Store a probe's run folder, and return its predictions."""
    later_program.train_probe(f"out/probe-{precision}", precision)
    shutil.copytree(f"out/probe-{precision}", f"probe-{precision}", ignore=UNKEPT)
    return later_program.predict_english(f"probe-{precision}")


def record(archive):
    shutil.copyfile(ROOT / "params.yaml", "released-params.yaml")
    shutil.copytree(ROOT / "inputs", "inputs")
    write_encoder()
    run_pipeline()
    write_user_files()
    columns = program.call_every_function(Path("out"))
    shutil.copytree("out/compare", "run", ignore=UNKEPT)
    params = read_params(ROOT / "params.yaml")
    expected = {
        "python": interface.python_interface(),
        "commands": interface.command_interface(),
        "stages": list(read_params(ROOT / "dvc.yaml")["stages"]),
        "settings": {x: read_profile(params, x).settings() for x in ("demo", "small", "paper")},
        "columns": columns,
        "explained": pd.read_csv("out/explain/tables/correlations.csv").to_dict("records"),
        "translations": program.translate("ctranslate2"),
        "predictions": program.predict("run"),
        "probes": {precision: write_probe(precision) for precision in ("float32", "int8")},
        "shortlisted": later_program.translate_with_shortlists(),
    }
    Path("expected.json").write_text(json.dumps(expected, indent=1))

    def anonymous(member):
        return member.replace(mtime=0, uid=0, gid=0, uname="", gname="", deep=False)

    with tarfile.open(archive, "w:xz", preset=9) as tar:
        for path in (path for pattern in KEPT for path in sorted(Path().glob(pattern))):
            tar.add(path, filter=anonymous)


if __name__ == "__main__":
    target = Path(__file__).resolve().with_name(f"{sys.argv[1]}.tar.xz")
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["PIVOTLAB_CACHE"] = f"{scratch}/cache"
        os.chdir(scratch)
        record(target)
