import json

import pandas as pd
import pytest

from pivotlab.classification.predictions import with_ensembles


def row(method, yes, role="english", **changes):
    chances = json.dumps({"yes": yes, "no": 1 - yes})
    fixed = {"task": "t", "language": "de", "seed": 1, "id": "0", "label": "yes"}
    own = {"encoder": role, "role": role, "method": method, "probabilities": chances}
    return fixed | {"precision": "float32", "prediction": ""} | own | changes


def chances(table, method):
    return [json.loads(x)["yes"] for x in table[table.method == method].probabilities]


def test_members_are_paired_by_example_and_seed_and_other_encoders_have_no_vote():
    rows = [
        row("translate-train", 0.9, "multilingual"),
        row("translate-train", 0.6, "multilingual", seed=2),
        row("translate-test", 0.2, seed=2),
        row("translate-test", 0.4),
        row("translate-test", 0.0, "compared"),
    ]
    found = with_ensembles(pd.DataFrame(rows), ["ensemble"])
    assert chances(found, "ensemble") == pytest.approx([0.65, 0.4])
    assert list(found.prediction[5:]) == ["yes", "no"]
    assert set(found.encoder[5:]) == {"multilingual + english"}


def test_translations_are_averaged_and_not_voted_on():
    rows = [row("translate-test", 0.99), row("translate-test", 0.3, language="en")]
    rows += [row(f"translate-test/draw-{n}", 0.45) for n in (1, 2, 3)]
    found = with_ensembles(pd.DataFrame(rows), ["ensemble-translations"])
    assert chances(found, "ensemble-translations") == pytest.approx([0.585, 0.3])
    assert set(found.method) == {"translate-test", "ensemble-translations"}


def test_a_rival_encoder_votes_only_in_its_own_ensemble():
    rows = [
        row("translate-train", 0.9, "multilingual"),
        row("translate-test", 0.7, "compared", encoder="multilingual"),
        row("translate-train", 0.1, "compared", encoder="rival"),
        row("translate-test", 0.3, "compared", encoder="rival"),
        row("translate-test", 0.5),
    ]
    found = with_ensembles(pd.DataFrame(rows), ["ensemble"])[len(rows) :]
    assert list(found.encoder) == ["multilingual", "rival", "multilingual + english"]
    assert list(found.role) == ["compared", "compared", "ensemble"]
    assert chances(found, "ensemble") == pytest.approx([0.8, 0.2, 0.7])
