"""A page's verdicts come from its tables, and from nothing else."""

import json
import re
import shutil
from dataclasses import fields

import pytest

from pivotlab import api
from pivotlab.core.files import write_lines
from pivotlab.core.tables import read_table, write_table
from pivotlab.core.verdicts import ONE_SEED
from pivotlab.report.exports import Exports, Image
from pivotlab.report.facts import RunFacts
from pivotlab.report.findings import findings, headlines
from pivotlab.report.page import write_report
from pivotlab.report.results import Results
from tests.conftest import ROOT
from tests.miniatures import phrase_lines
from tests.pages import assert_each_verdict_is_its_tables, opening, verdicts_worded

DEMO = ROOT / "reports" / "demo"


@pytest.fixture(scope="module", autouse=True)
def _without_figures():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Exports, "image", lambda *_, **__: Image("", {"SVG": "index.html"}))
        yield


@pytest.fixture(scope="module")
def scored(tmp_path_factory):
    """The run folder of `score` on systems that are better, the same and worse than a baseline."""
    folder = tmp_path_factory.mktemp("scored")
    for code in ("en", "de", "fr"):
        lines = phrase_lines(code, 30)
        write_lines(folder / "refs" / f"{code}.txt", lines)
        for system, kept in {"base": 60, "good": 95, "same": 60, "poor": 20}.items():
            output = [line[: len(line) * kept // 100] for line in lines]
            if code != "en":
                write_lines(folder / "systems" / system / f"en-{code}.txt", output)
    return api.score(folder / "refs", folder / "systems", folder / "out", baseline="base").folder


@pytest.fixture(params=["pipeline", "compared", "scored"])
def run(request, tmp_path):
    """A copy of each kind of run folder."""
    source = DEMO if request.param == "pipeline" else request.getfixturevalue(request.param)
    unused = shutil.ignore_patterns("model", "figures", "csv", "latex")
    return shutil.copytree(source, tmp_path / "run", ignore=unused)


def facts_of(run):
    record = json.loads((run / "pivotlab.json").read_text())
    return RunFacts(**{field.name: record[field.name] for field in fields(RunFacts)})


def passages(results, facts):
    return [part for found in findings(results, facts) for part in found.statement + found.details]


def opposite(name, verdict):
    """Return a verdict that the same column could store, and that needs other words."""
    if name == "claims":
        return "contradicted" if verdict == "shown" else "shown"
    if verdict == "not shown":
        return "ahead"
    if name.startswith("gap"):
        return "cannot tell" if verdict == "positive" else "positive"
    if verdict != "cannot tell":
        return "cannot tell"
    return "positive" if name.endswith("correlations") else "better"


def test_the_demos_page_has_working_links_true_csv_files_and_its_tables_verdicts():
    assert opening(DEMO)


def test_so_has_the_page_that_this_code_writes_on_the_demos_tables(demo_report):
    assert opening(demo_report)


def test_so_has_the_page_of_compare(compared):
    assert opening(compared)


def test_so_has_the_page_of_score(scored):
    ranking, _, against_baseline, *_ = opening(scored)
    assert "good comes first of 4, with the rank 1." in ranking
    assert "good is better than base. same is too close to base to tell." in against_baseline


@pytest.mark.parametrize("folder", ["demo_report", "compared"])
def test_every_cannot_tell_on_classifiers_gives_its_reason(request, folder):
    page = (request.getfixturevalue(folder) / "index.html").read_text()
    cited = 'data-verdicts="(?:differences|ranking|choice|labelled_rows|gap)[^"]*">'
    in_tables = re.findall(f"{cited}cannot tell(.*?)</td>", page)
    in_findings = re.findall(f"{cited}[^<]*(?:may be chance|cannot tell)[^<]*</span>([^<]*)", page)
    assert in_tables
    assert in_findings
    for words in in_tables + in_findings:
        assert re.search("includes zero|above 0.05|too little data", words), words


def test_a_page_follows_its_tables_when_all_their_verdicts_are_reversed(run):
    before = (run / "index.html").read_text()
    for path in (run / "tables").glob("*.csv"):
        if "verdict" in path.read_text().partition("\n")[0]:
            table = read_table(path)
            for column in table.filter(like="verdict"):
                reversible = table[column].notna() & (table[column] != "first")
                table.loc[reversible, column] = [
                    opposite(path.stem, verdict) for verdict in table[column][reversible]
                ]
            write_table(path, table)
    with pytest.raises(AssertionError):
        assert_each_verdict_is_its_tables(run, before)
    write_report(run, facts_of(run))
    assert opening(run)


def test_reversing_one_stored_verdict_changes_the_sentence_that_cites_it(run):
    facts = facts_of(run)
    results = Results(run, facts.tiers)
    citing = [part for part in passages(results, facts) if part.cites]
    assert citing
    for part in citing:
        name, place, column = part.cites[0].split("/")
        table = results[name]
        verdict = table.loc[int(place), column]
        table.loc[int(place), column] = opposite(name, verdict)
        changed = passages(results, facts)
        assert part not in changed
        for other in changed:
            if part.cites[0] in other.cites:
                assert verdicts_worded(other.text) != verdicts_worded(part.text)
        table.loc[int(place), column] = verdict


@pytest.mark.parametrize(("p", "width"), [(0.0, 0.001), (1.0, 1000)])
def test_no_finding_draws_a_verdict_from_a_p_value_or_an_interval(run, p, width):
    facts = facts_of(run)
    results = Results(run, facts.tiers)

    def verdicts():
        worded = [(part.cites, verdicts_worded(part.text)) for part in passages(results, facts)]
        return [(cites, kinds) for cites, kinds in worded if kinds]

    before = verdicts()
    for table in results.values():
        for column in table:
            if re.fullmatch(r"p|.*p_adjusted", column):
                table[column] = p
            elif column.endswith("_low") and column != "rank_low":  # ranks are stored verdicts
                name = column.removesuffix("_low")
                table[column], table[f"{name}_high"] = table[name] - width, table[name] + width
    assert verdicts() == before


def test_a_verdict_without_a_table_behind_it_is_caught(scored):
    page = (scored / "index.html").read_text()
    for uncited in (
        re.sub(r'<span data-verdicts="[^"]*">', "<span>", page),
        re.sub(r'(<td[^>]*) data-verdicts="[^"]*"', r"\1", page),
    ):
        with pytest.raises(AssertionError, match="cites no table"):
            assert_each_verdict_is_its_tables(scored, uncited)


@pytest.mark.parametrize("run", ["pipeline", "compared"], indirect=True)
@pytest.mark.parametrize("seeds", [1, 2])
def test_a_clear_verdict_on_classifiers_with_one_seed_is_limited_to_those_runs(run, seeds):
    facts = facts_of(run)
    results = Results(run, facts.tiers)
    for name in {"accuracy", "gap_accuracy"} & set(results):
        results[name]["seed"] = results[name].index % seeds
    for name in {"differences", "ranking"} & set(results):
        results[name]["verdict"] = results[name].verdict.replace("cannot tell", "worse")

    def is_clear(parts):
        cited = [part for part in parts if part.cites]
        on_classifiers = ("differences", "ranking", "gap")
        return any(
            part.cites[0].startswith(on_classifiers)
            and "cannot tell" not in verdicts_worded(part.text)[0]
            for part in cited
        )

    found = findings(results, facts)
    texts = [finding.headline for finding in headlines(found) if is_clear(finding.statement)]
    assert texts
    texts += [finding.text for finding in found if is_clear(finding.statement + finding.details)]
    assert {ONE_SEED in text for text in texts} == {seeds == 1}
