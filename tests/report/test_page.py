"""The page in headless Chromium, alone in a folder and without a network."""

import shutil
from itertools import permutations

import pytest
from playwright.sync_api import expect, sync_playwright

from pivotlab import api
from pivotlab.core.files import write_lines
from pivotlab.core.languages import LANGUAGES
from pivotlab.report.wording import in_prose, number
from tests.commands import pivotlab, table
from tests.own_data import ARABIC, FORMULA, SCRIPT, labelled

CODES = ["en", *(code for code, language in LANGUAGES.items() if language.tier and code != "en")]
AWKWARD = f"</script>{SCRIPT}<img src=x onerror=alert(2)> {FORMULA}"
QUESTION = "هل هذا صحيح?"


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium")):
        pytest.skip("needs chromium")
    with sync_playwright() as playwright:
        # No name resolves, so the browser's own services reach nothing either.
        flags = ["--host-resolver-rules=MAP * ~NOTFOUND", "--no-proxy-server"]
        yield playwright.chromium.launch(executable_path=program, args=flags)


@pytest.fixture
def show(browser, tmp_path):
    """A test fails if its page opens a dialog, logs an error or asks for another file."""
    page, events, alone = browser.new_page(offline=True), [], tmp_path / "alone.html"
    for name in ("dialog", "pageerror", "console", "request"):
        page.on(name, lambda event: events.append(getattr(event, "url", event)))

    def open_report(folder):
        page.goto(shutil.copyfile(folder / "index.html", alone).as_uri())
        assert page.evaluate("[...document.images].every(x => x.naturalWidth > 0)")
        return page

    yield open_report
    page.close()
    assert events == [alone.as_uri()]


@pytest.fixture(scope="module")
def scored(tmp_path_factory):
    """All 1,640 directions. Only de→fr is translated right."""
    folder = tmp_path_factory.mktemp("scored")
    texts = {code: [f"one line in {code}", f"another in {code}"] for code in CODES}
    texts["ar"][0] = QUESTION
    for code in CODES:
        write_lines(folder / "refs" / f"{code}.txt", texts[code])
    for pair in permutations(CODES, 2):
        lines = texts["fr"] if pair == ("de", "fr") else [AWKWARD, FORMULA]
        write_lines(folder / "hyps" / "<b>&" / "{}-{}.txt".format(*pair), lines)
    return api.score(folder / "refs", folder / "hyps", folder / "out").folder


def test_a_cell_shows_its_scores_and_its_texts_as_text(show, scored):
    page = show(scored)
    assert page.locator("#grid button").count() == 41 * 40
    assert page.locator("#system option").all_inner_texts() == ["<b>&", "copy", "unrelated"]
    page.get_by_title("de→fr").click()
    assert "German → French" in page.inner_text("#panel")
    assert "chrF++ 100.0" in page.inner_text("#panel")
    page.get_by_title("de→ar").click()
    texts = page.locator("#panel dd").all_inner_texts()
    assert texts == ["one line in de", AWKWARD, QUESTION, "another in de", FORMULA, "another in ar"]


def test_arrow_keys_pass_over_the_diagonal(show, scored):
    page = show(scored)
    codes = page.locator("#grid th[scope=row]").all_inner_texts()
    page.get_by_title(f"{codes[1]}→{codes[0]}").click()
    page.keyboard.press("ArrowRight")
    assert page.evaluate("document.activeElement.title").startswith(f"{codes[1]}→{codes[2]}")


def test_after_back_the_map_shows_what_the_menus_say(browser, scored):
    page = browser.new_page(offline=True)
    page.goto((scored / "index.html").as_uri())
    page.select_option("#system", "copy")
    expected = page.get_by_title("de→fr").get_attribute("title")
    page.goto("about:blank")
    page.go_back()
    expect(page.locator("#system")).to_have_value("copy")
    expect(page.get_by_title("de→fr")).to_have_attribute("title", expected)
    assert "100" not in expected


def test_the_page_fits_a_phone_follows_dark_mode_and_prints_its_map(show, scored):
    page = show(scored)
    page.set_viewport_size({"width": 360, "height": 700})
    page.evaluate("document.querySelectorAll('details').forEach(x => x.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") == 360

    def style(selector, name):
        return page.locator(selector).first.evaluate(f"x => getComputedStyle(x).{name}")

    page.emulate_media(color_scheme="dark")
    assert style("body", "backgroundColor") == "rgb(21, 25, 30)"
    page.emulate_media(media="print")
    assert style("body", "backgroundColor") == "rgb(255, 255, 255)"
    assert style("#grid button", "printColorAdjust") == "exact"


def test_the_keyboard_leads_from_a_finding_to_its_evidence(show, scored):
    page = show(scored)
    page.locator("nav a").last.focus()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator("#scores")).to_be_in_viewport()


def test_right_to_left_text_ends_on_the_left(show, scored):
    page = show(scored)
    page.get_by_title("de→ar").click()
    first, last = page.get_by_text(QUESTION).evaluate(
        """node => [0, node.textContent.length - 1].map(at => {
            const range = new Range();
            range.setStart(node.firstChild, at);
            range.setEnd(node.firstChild, at + 1);
            return range.getBoundingClientRect().x;
        })"""
    )
    assert last < first


def test_a_comparison_opens_with_findings_and_shows_labels_as_text(show, own_data, tmp_path):
    test = labelled("hi", 24, 2)
    test.assign(text=test.text + f" {SCRIPT}{FORMULA}").to_csv(tmp_path / "t.csv", index=False)
    options = f"{own_data.options(tmp_path / 't.csv')} --methods zero-shot,translate-train"
    pivotlab(f"compare {options} --out {tmp_path / 'out'}")
    page, kept = show(tmp_path / "out"), table("choice", tmp_path / "out").iloc[-1]
    assert page.locator("h2").first.inner_text() == "Findings"
    opening = page.locator("#findings li").first.inner_text()
    assert opening.startswith(f"The method {kept.method} is kept: {in_prose(kept.method)}.")
    assert f"{number(kept, 'accuracy')}%" in opening
    assert page.locator("article dd[lang=hi]").first.inner_text().endswith(SCRIPT + FORMULA)
    assert set(page.locator("article bdi").all_inner_texts()) == {SCRIPT, FORMULA, ARABIC}
    assert page.locator("script").count() == 0
    assert f",'{FORMULA}," in (tmp_path / "out" / "tables" / "predictions.csv").read_text()
