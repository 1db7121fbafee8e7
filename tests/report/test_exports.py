"""Every link on a page leads somewhere, and every CSV link to the numbers above it."""

from tests.conftest import ROOT
from tests.pages import opening


def test_the_links_of_the_demos_page():
    assert opening(ROOT / "reports" / "demo")


def test_the_links_of_a_comparisons_page(compared):
    assert opening(compared)
