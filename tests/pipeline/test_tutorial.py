"""The commands of docs/experiments.md, with a wheel that is installed outside the checkout."""

import re
import subprocess
from itertools import islice

import pytest
from ruamel.yaml import YAML

from pivotlab.core.files import read_json, write_lines
from pivotlab.core.settings import read_params
from pivotlab.core.tables import read_table
from pivotlab.translation.corpus.sources import phrases
from tests.conftest import ROOT
from tests.pipeline.projects import Project

PAGE = (ROOT / "docs" / "experiments.md").read_text()
AUTHOR = {
    f"GIT_{who}_{what}": value
    for who in ("AUTHOR", "COMMITTER")
    for what, value in (("NAME", "test"), ("EMAIL", "test@example.org"))
}


def follow(folder, environment, prepare):
    """Do what each block says, and return the shell blocks' outputs by their last commands."""
    outputs, last_folder = {}, folder / "last-folder"
    for kind, text in re.findall(r"```(sh|yaml|python)\n(.*?)```", PAGE, re.S):
        if kind == "python":
            (folder / "methods.py").write_text(text)
        elif kind == "yaml":
            params = read_params(folder / "params.yaml")
            params["mine"]["testsets"] |= YAML(typ="safe").load(text)["mine"]["testsets"]
            prepare(folder / "inputs", params["mine"])
            YAML().dump(params, folder / "params.yaml")
        else:
            script = ["sh", "-ec", f"{text}pwd > {last_folder}"]
            done = subprocess.run(
                script, cwd=folder, env=environment, capture_output=True, text=True
            )
            assert done.returncode == 0, text + done.stdout + done.stderr
            outputs[text.splitlines()[-1]] = done.stdout
            folder = folder / last_folder.read_text().strip()
    return outputs


def miniature(inputs, profile):
    """Write a corpus of phrases, and shrink the model."""
    languages = profile["testsets"]["languages"]
    sizes = {f"corpus/{code}": 600 // rank for rank, code in enumerate(languages, 1)}
    for folder, size in (sizes | {"testsets/valid": 8, "testsets/test": 8}).items():
        meanings = list(islice(phrases.meanings(folder), size))
        kind, name = folder.split("/")
        for code in ["en", name] if kind == "corpus" else ["en", *languages]:
            file = f"train.{code}" if kind == "corpus" else f"{code}.txt"
            write_lines(inputs / folder / file, [phrases.render(x, code) for x in meanings])
    profile["subwords"] |= {"size": 400}
    profile["train"]["models"]["tiny"] |= {"encoder_layers": 1, "width": 32, "feed_forward": 64}
    profile["train"]["data"] |= {"steps": 150, "batch_tokens": 200, "watched": 0}
    profile["train"]["recipe"] |= {"warmup": 5, "interval": 150}


def test_the_tutorial_leads_from_a_corpus_to_a_verdict_and_a_clone(site, tmp_path):
    project = Project(tmp_path, tmp_path / "cache", PYTHONPATH=str(site), **AUTHOR)
    outputs = follow(tmp_path, project.env, miniature)
    lab, clone = tmp_path / "lab", tmp_path / "colleague"
    assert not (lab / "src").exists()

    scores = read_table(lab / "reports/mine/tables/directions.csv").query("system == 'tiny'")
    assert scores.groupby("seed").size().to_dict() == {1: 30, 2: 30, 3: 30}
    zero_shot = scores.query("src != 'en' and tgt != 'en'")
    assert zero_shot.groupby("seed").chrf.mean().nunique() == 3
    mean = read_json(lab / "reports/mine/metrics.json")["translation"]["tiny"]["zero_shot"]["chrf"]
    assert mean == pytest.approx(zero_shot.chrf.mean(), abs=0.051)

    verdict = outputs["pivotlab diff HEAD proportional focal --figure '*.chrf'"]
    assert "Holm's correction for all 4 tests" in verdict
    assert "train.data.temperature=1" in verdict
    assert "train.data.loss=focal" in verdict
    assert "for these two runs" not in verdict
    rows = re.findall(r"^(\w+) & (.*)", (lab / "experiments.tex").read_text(), re.M)
    figures = {name: cells for name, cells in rows if name != "experiment"}
    assert figures.keys() == {"HEAD", "proportional", "focal"}
    assert len(set(figures.values())) == 3
    assert f"{zero_shot.chrf.mean():.1f}" in figures["HEAD"]

    in_clone = list(outputs.values())[-1]
    assert not re.search(r"Running stage '\w+@", in_clone)
    translations = (clone / "data/mine/translations/tiny/de-en.txt").read_text()
    assert len(translations.splitlines()) == 8
    weights = "data/mine/models/seed=3/tiny/model.safetensors"
    assert (clone / weights).read_bytes() == (lab / weights).read_bytes()
    tracked = Project(lab, project.cache).run("git ls-files inputs").stdout
    assert "corpus/" not in tracked
