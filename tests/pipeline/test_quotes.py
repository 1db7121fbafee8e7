"""The report goes into git, so it quotes nothing that may be the user's own text."""

from pathlib import Path

import pandas as pd
import pytest

from pivotlab.core.files import write_text
from pivotlab.core.settings import read_params
from pivotlab.pipeline.profile import read_profile
from pivotlab.pipeline.quotes import may_quote_translations, quotable_disagreements
from tests.conftest import ROOT

pytestmark = pytest.mark.usefixtures("in_tmp_path")

EXAMPLE = pd.DataFrame({"task": ["spoken"], "text": ["Peru"], "translation": ["memorised"]})


def demo(**changes):
    params = read_params(ROOT / "params.yaml")
    for section, values in changes.items():
        params["demo"][section] |= values
    return read_profile(params, "demo")


@pytest.mark.parametrize(
    "own",
    [
        {"testsets": {"test": "files"}},
        {"corpus": {"sources": ["cldr", "files"]}},
        {"translate": {"pretrained": {"bought": "inputs/engines/bought.yaml"}}},
    ],
)
def test_translations_of_or_from_own_text_are_quoted_only_on_request(own):
    assert not may_quote_translations(demo(**own))
    assert may_quote_translations(demo(**own, report={"quote_own_text": True}))


def test_public_text_is_quoted_until_the_user_adds_monolingual_text():
    assert may_quote_translations(demo())
    assert quotable_disagreements(EXAMPLE, demo()).equals(EXAMPLE)
    write_text(Path("inputs/monolingual/am.txt"), "ሰላም\n")
    assert not may_quote_translations(demo())


@pytest.mark.parametrize(
    "own",
    [{"corpus": {"sources": ["files"]}}, {"translate_tasks": {"engine": "inputs/engines/x.yaml"}}],
)
def test_a_public_example_is_quoted_without_a_translation_that_may_be_own_text(own):
    quoted = quotable_disagreements(EXAMPLE, demo(**own))
    assert quoted.values.tolist() == [["spoken", "Peru", None]]
