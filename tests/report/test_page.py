"""The page in headless Chromium, alone in a folder and without a network."""

import json
import re
import shutil
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright

from pivotlab import api
from pivotlab.classification.analysis.by_language import by_language
from pivotlab.classification.analysis.gap import SOURCES
from pivotlab.classification.data.benchmarks.registry import BENCHMARKS
from pivotlab.core.files import write_lines
from pivotlab.core.languages import LANGUAGES
from pivotlab.core.tables import write_table
from pivotlab.report.classification.tables import HUMAN_TRANSLATIONS
from pivotlab.report.results import Results
from pivotlab.report.translation.explorer import explorer
from pivotlab.report.wording import in_prose, label, number
from tests.analysis.test_classification import rows
from tests.commands import pivotlab, table
from tests.own_data import ARABIC, FORMULA, SCRIPT, labelled
from tests.pages import opening

CODES = ["en", *(code for code, language in LANGUAGES.items() if language.tier and code != "en")]
AWKWARD = f"</script>{SCRIPT}<img src=x onerror=alert(2)> {FORMULA}"
QUESTION = "هل هذا صحيح?"
PHONE = {"width": 360, "height": 700}
PAPER = {"width": 688, "height": 1000}  # A4 between the page's margins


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
    assert {str(event).partition("#")[0] for event in events} == {alone.as_uri()}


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


def square(page, source, target):
    """Return the middle of a direction's cell, as a place on the map."""
    rows, columns = (
        page.locator(f"#{edge} span").all_text_contents() for edge in ("rows", "columns")
    )
    box = page.locator("#cells").bounding_box()
    return {
        "x": box["width"] * (columns.index(target) + 0.5) / len(columns),
        "y": box["height"] * (rows.index(source) + 0.5) / len(rows),
    }


def click(page, source, target):
    page.locator("#grid").click(position=square(page, source, target))


def brightness(page, source, target):
    """Return how much green a cell has, which rises all along the map's scale."""
    return page.locator("#cells").evaluate(
        """(canvas, { x, y }) => {
            const scale = canvas.width / canvas.getBoundingClientRect().width;
            const pixel = new OffscreenCanvas(1, 1).getContext("2d");
            pixel.drawImage(canvas, -Math.floor(x * scale), -Math.floor(y * scale));
            return pixel.getImageData(0, 0, 1, 1).data[1];
        }""",
        square(page, source, target),
    )


def is_on(page, marker, source, target):
    cells, box = (page.locator(selector).bounding_box() for selector in ("#cells", marker))
    middle = {
        "x": box["x"] + box["width"] / 2 - cells["x"],
        "y": box["y"] + box["height"] / 2 - cells["y"],
    }
    return middle == pytest.approx(square(page, source, target), abs=1)


@pytest.fixture(scope="module")
def crowded(scored, tmp_path_factory):
    """The page of `scored` with a map of 202 languages. Each metric has one worst direction."""
    folder = tmp_path_factory.mktemp("crowded")
    codes = [*CODES, *(f"q{a}{b}" for a in "abcdefg" for b in "abcdefghijklmnopqrstuvw")]
    directions = pd.DataFrame(permutations(codes, 2), columns=["src", "tgt"]).assign(system="big")
    for metric in ("chrf", "ter"):
        directions[metric] = np.random.default_rng(0).uniform(20, 60, len(directions)).round(1)
    for source, target, metric, score in [("qgv", "qfa", "chrf", 3), ("de", "qab", "ter", 140)]:
        directions.loc[(directions.src == source) & (directions.tgt == target), metric] = score
    write_table(folder / "tables" / "directions.csv", directions)
    variation = pd.DataFrame({"system": "big", "metric": ["chrf", "ter"]})
    write_table(folder / "tables" / "variation.csv", variation)
    data = json.dumps(explorer(Results(folder, {})))
    before, _, rest = (scored / "index.html").read_text().partition('id="explorer-data">')
    page = f'{before}id="explorer-data">{data}{rest[rest.index("</script>") :]}'
    (folder / "index.html").write_text(page)
    return folder


def test_a_cell_shows_its_scores_and_its_texts_as_text(show, scored):
    page = show(scored)
    expect(page.locator("#rows span").first).to_be_visible()
    assert page.locator("#rows span").count() == page.locator("#columns span").count() == 41
    assert page.locator("#system option").all_inner_texts() == ["<b>&", "copy", "unrelated"]
    click(page, "de", "fr")
    assert "German → French" in page.inner_text("#panel")
    assert "chrF++\u00a0100.0" in page.inner_text("#panel")
    click(page, "de", "ar")
    texts = page.locator("#panel dd").all_inner_texts()
    assert texts == ["one line in de", AWKWARD, QUESTION, "another in de", FORMULA, "another in ar"]


def test_a_map_of_200_languages_opens_on_the_worst_direction_of_each_metric(show, crowded):
    page = show(crowded)
    for metric, worst, score in [
        ("chrF++", ("qgv", "qfa"), "3.0"),
        ("TER", ("de", "qab"), "140.0"),
    ]:
        page.select_option("#metric", metric)
        assert is_on(page, "#worst", *worst)
        assert is_on(page, "#chosen", *worst)
        assert f"worst {metric}" in page.inner_text("#panel")
        assert f"{metric}\u00a0{score}" in page.inner_text("#panel")
        assert page.inner_text("#bad-end") == f"worse {score}"
        assert page.inner_text("#good-end").endswith("better")
        assert brightness(page, *worst) < brightness(page, "de", "fr")


def test_a_map_of_200_languages_fits_a_phone_and_zooms_to_its_cell(show, crowded):
    page = show(crowded)
    page.set_viewport_size(PHONE)
    expect(page.locator("#zoom")).to_be_visible()
    assert page.locator("#cells").bounding_box()["width"] < PHONE["width"]
    page.check("#zoom")
    page.locator("#frame").scroll_into_view_if_needed()
    for selector in ("#chosen", "#rows span:text-is('qgv')", "#columns span:text-is('qfa')"):
        expect(page.locator(selector)).to_be_in_viewport(ratio=0.9)
    page.select_option("#from", label="German")
    page.select_option("#into", label="French")
    assert is_on(page, "#chosen", "de", "fr")
    page.click("#to-worst")
    assert is_on(page, "#chosen", "qgv", "qfa")


def test_arrow_keys_pass_over_the_diagonal(show, scored):
    page = show(scored)
    codes = page.locator("#rows span").all_text_contents()
    click(page, codes[1], codes[0])
    page.keyboard.press("ArrowRight")
    assert is_on(page, "#chosen", codes[1], codes[2])


def test_alt_and_left_is_left_to_the_browser(show, scored):
    page = show(scored)
    click(page, "de", "ar")
    page.evaluate("addEventListener('keydown', event => window.taken = event.defaultPrevented)")
    page.keyboard.press("Alt+ArrowLeft")
    assert page.evaluate("taken") is False
    assert is_on(page, "#chosen", "de", "ar")
    page.keyboard.press("ArrowLeft")
    assert page.evaluate("taken") is True


def test_after_back_the_map_has_its_menus_and_its_cell(browser, scored):
    page = browser.new_page(offline=True)
    page.goto((scored / "index.html").as_uri())
    page.select_option("#system", "copy")
    page.select_option("#metric", "BLEU")
    click(page, "de", "fr")
    expected, colour = page.inner_text("#panel"), brightness(page, "de", "fr")
    page.locator("nav a").last.click()
    page.wait_for_function("history.state")
    page.goto("about:blank")
    page.go_back()
    expect(page.locator("#system")).to_have_value("copy")
    expect(page.locator("#metric")).to_have_value("BLEU")
    assert (page.inner_text("#panel"), brightness(page, "de", "fr")) == (expected, colour)
    assert "German → French" in expected
    assert "chrF++\u00a0100" not in expected
    page.close()


def test_the_page_fits_a_phone_follows_dark_mode_and_prints_its_map(show, scored):
    page = show(scored)
    page.set_viewport_size(PHONE)
    page.evaluate("document.querySelectorAll('details').forEach(x => x.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") == 360

    def style(selector, name):
        return page.locator(selector).first.evaluate(f"x => getComputedStyle(x).{name}")

    page.emulate_media(color_scheme="dark")
    assert style("body", "backgroundColor") == "rgb(21, 25, 30)"
    page.emulate_media(media="print")
    assert style("body", "backgroundColor") == "rgb(255, 255, 255)"
    assert style("#cells", "printColorAdjust") == "exact"


def test_the_keyboard_leads_from_a_finding_to_its_evidence(show, scored):
    page = show(scored)
    page.locator("nav a").last.focus()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator("#scores")).to_be_in_viewport()


def test_right_to_left_text_ends_on_the_left(show, scored):
    page = show(scored)
    click(page, "de", "ar")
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
    assert page.locator("script").count() == 1  # the page's own
    assert f",'{FORMULA}," in (tmp_path / "out" / "tables" / "predictions.csv").read_text()


def test_the_page_says_what_the_papers_are_and_whose_numbers_it_has(show, demo_report):
    page = show(demo_report)
    for words in ("pivotlab", "Tan and Monz (2023)", "Artetxe et al. (2023)", "from this run"):
        assert words in page.inner_text("#opening")
    assert not [title for title in page.locator("h2, h3").all_inner_texts() if "Table" in title]
    assert page.locator("#gap-sources dt").all_inner_texts() == list(map(label, SOURCES))


def visible_text(page):
    """Return the text of the table cells that are in the window."""
    return page.evaluate(
        """[...document.querySelectorAll("td")].filter(cell => {
            const box = cell.getBoundingClientRect();
            return cell.checkVisibility() && box.top >= 0 && box.bottom <= innerHeight;
        }).map(cell => cell.innerText).join(" ")"""
    )


def test_a_finding_on_classifiers_leads_to_its_numbers(show, demo_report):
    page = show(demo_report)
    page.set_viewport_size({"width": 1280, "height": 900})
    findings = page.locator("#all-findings li", has_text=re.compile("On the task|that come with"))
    assert findings.count() > 5
    for finding in findings.all():
        page.evaluate("document.querySelectorAll('details').forEach(x => x.open = false)")
        page.get_by_text("All findings").click()
        first, second, *_ = re.findall(r"\d+\.\d", finding.inner_text())
        finding.get_by_text("Evidence").click()
        assert {first, second} <= set(re.findall(r"\d+\.\d", visible_text(page))), first


@pytest.fixture(scope="module")
def compare_report(compared, rebuild, tmp_path_factory):
    run = tmp_path_factory.mktemp("compare") / "run"
    return rebuild(shutil.copytree(compared, run, ignore=shutil.ignore_patterns("model")))


def test_the_findings_of_compare_lead_to_their_numbers(show, compare_report):
    page = show(compare_report)
    page.get_by_text("All findings").click()
    for words in ("is kept:", "ranks first"):
        finding = page.locator("#all-findings li", has_text=words)
        figure = float(re.search(r"\d+(\.\d)?", finding.inner_text())[0])
        finding.get_by_text("Evidence").click()
        shown = map(float, re.findall(r"\d+(?:\.\d)?", visible_text(page)))
        assert any(abs(figure - other) <= 0.5 for other in shown)  # a wide interval drops a decimal


def test_each_language_marks_its_best_method_or_its_ties_and_the_ceiling_comes_last(
    show, demo_report, rebuild, tmp_path
):
    right = {
        "translate-test-official": {"en": 99, "de": 99, "am": 99},
        "zero-shot": {"en": 99, "de": 90, "am": 40},
        "translate-test": {"en": 90, "de": 89, "am": 80},
    }
    parts = [rows(method, code, n) for method, row in right.items() for code, n in row.items()]
    run = shutil.copytree(demo_report, tmp_path / "run")
    tasks = [pd.concat(parts).assign(task=task) for task in table("methods", run).task.unique()]
    write_table(run / "tables" / "by_language.csv", by_language(tasks))
    assert opening(rebuild(run))
    shown = show(run).locator("h4:text-is('Language by language') + div").first
    assert [" ".join(row.split()) for row in shown.locator("tbody tr").all_inner_texts()] == [
        "zero-shot 99.0 90.0 tied 40.0",
        "translate-test 90.0 89.0 tied 80.0 best",
        "translate-test-official ceiling: uses human translations 99.0 99.0 99.0",
    ]
    assert shown.locator("b").all_inner_texts() == ["90.0", "80.0"]


def test_only_benchmarks_with_translations_by_people_have_a_ceiling():
    with_translations = {name for name, benchmark in BENCHMARKS.items() if benchmark.official}
    assert with_translations == HUMAN_TRANSLATIONS | {"xnli", "pawsx", "xcopa"}


def test_on_a_phone_the_names_of_rows_stay_in_view(show, demo_report):
    page = show(demo_report)
    page.set_viewport_size(PHONE)
    page.evaluate("document.querySelectorAll('details').forEach(x => x.open = true)")
    page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    scrolled = page.evaluate(
        """[...document.querySelectorAll(".scroll")].flatMap(frame => {
            frame.scrollLeft = 10000;
            if (!frame.scrollLeft) return [];
            const table = frame.firstElementChild, box = frame.getBoundingClientRect();
            const name = table.tBodies[0].rows[0].cells[table.dataset.names.split(" ").at(-1)];
            const { left, right } = name.getBoundingClientRect();
            return [{ name: name.innerText, left: left - box.left, room: box.right - right }];
        })"""
    )
    assert len(scrolled) > 30
    assert [one for one in scrolled if one["left"] < -1 or one["room"] < 60] == []


def test_print_has_every_closed_fold_and_leaves_them_as_they_were(show, compare_report):
    page = show(compare_report)

    def sheets():
        return len(re.findall(rb"/Type /Page\b", page.pdf(format="A4")))

    page.locator("details").last.evaluate("fold => fold.append('A line of text. '.repeat(2000))")
    closed = page.locator("details:not([open])").count()
    with_closed_folds = sheets()
    assert page.locator("details:not([open])").count() == closed > 0
    page.evaluate("document.querySelectorAll('details').forEach(x => x.open = true)")
    assert sheets() == with_closed_folds


def test_on_paper_every_table_fits_and_keeps_all_its_figures(show, demo_report):
    page = show(demo_report)
    page.locator("table").first.evaluate(
        """table => [...table.rows].forEach(row => {
            for (let n = 0; n < 30; n++) row.insertCell().textContent = 1000 + n;
        })"""
    )
    figures = "[...document.querySelectorAll('table:not([hidden]) td.n')].map(x => x.textContent)"
    before = page.evaluate(figures)
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    page.emulate_media(media="print")
    page.set_viewport_size(PAPER)
    assert page.evaluate("document.documentElement.scrollWidth") == PAPER["width"]
    assert page.locator("table.part").count() > 2
    assert sorted(page.evaluate(figures)) == sorted(before)
    page.evaluate("dispatchEvent(new Event('afterprint'))")
    assert page.evaluate(figures) == before
