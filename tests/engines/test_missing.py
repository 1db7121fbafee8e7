"""One error carries all the texts that saved translations lack, before any other work starts."""

import pickle
from pathlib import Path

import pandas as pd
import pytest

from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import write_lines, write_text
from pivotlab.engines.decoding import Decoding, Runtime
from pivotlab.engines.jobs import Segment, TranslationJob
from pivotlab.engines.missing import MissingTranslationsError, try_all
from pivotlab.engines.registry import open_engine
from pivotlab.engines.spreading import spread
from pivotlab.translation.remedies.pivot import Pivot

DECODING = Decoding(splitter=None)
FRENCH = TranslationJob(["un"], "fr", "en")
SPANISH = TranslationJob(["uno"], "es", "en")
GERMAN = TranslationJob(["eins"], "de", "en")
ITALIAN = TranslationJob(["due"], "it", "en")


@pytest.fixture
def routes():
    """Two saved tables, and for other languages a command that leaves the file `ran`."""
    write_text(
        Path("routes.yaml"),
        "routes: {es: {saved: a.csv}, it: {saved: a.csv}, de: {saved: b.csv},"
        " default: {command: [tee, ran]}}",
    )
    return lambda: open_engine("routes.yaml", Runtime())


def listed(path):
    return pd.read_csv(path)[["src", "tgt", "text"]].values.tolist()


@pytest.mark.parametrize("through", ["translate", "spread", "require_saved"])
def test_all_missing_texts_are_listed_at_once_before_a_command_runs(routes, through):
    engine, jobs = routes(), [FRENCH, SPANISH, GERMAN, ITALIAN]

    def translate(job):
        return engine.translate([job], DECODING)

    calls = {
        "translate": lambda: engine.translate(jobs, DECODING),
        "spread": lambda: spread(engine, "", translate, jobs, bool, lambda job: [job.direction]),
        "require_saved": lambda: try_all(lambda job: engine.require_saved(job, DECODING), jobs),
    }
    with pytest.raises(MissingTranslationsError, match=r"2 \(es-en 1, it-en 1;") as caught:
        calls[through]()
    assert caught.value.texts == {
        Segment("uno", "es", "en"): Path("a.missing.csv"),
        Segment("due", "it", "en"): Path("a.missing.csv"),
        Segment("eins", "de", "en"): Path("b.missing.csv"),
    }
    assert listed("a.missing.csv") == [["es", "en", "uno"], ["it", "en", "due"]]
    assert listed("b.missing.csv") == [["de", "en", "eins"]]
    assert not Path("ran").exists()


def test_results_keep_their_order_although_saved_translations_come_first(routes):
    write_lines(Path("a.csv"), ["src,tgt,text,translation", "es,en,uno,one"])
    engine, jobs = routes(), [FRENCH, SPANISH]
    assert [result.texts for result in engine.translate(jobs, DECODING)] == [["un"], ["one"]]

    def translate(job):
        return engine.translate([job], DECODING)[0].texts

    found = spread(engine, "", translate, jobs, bool, lambda job: [job.direction])
    assert found == [["un"], ["one"]]


def test_a_second_leg_waits_for_its_first(routes):
    with pytest.raises(MissingTranslationsError):
        routes().require_saved(SPANISH, DECODING, then_into="es")
    assert listed("a.missing.csv") == [["es", "en", "uno"]]
    write_lines(Path("a.csv"), ["src,tgt,text,translation", "es,en,uno,one"])
    with pytest.raises(MissingTranslationsError):
        routes().require_saved(SPANISH, DECODING, then_into="es")
    assert listed("a.missing.csv") == [["en", "es", "one"]]


def test_checking_a_pivot_runs_neither_leg_through_a_command(routes):
    write_lines(Path("a.csv"), ["src,tgt,text,translation", "es,en,uno,one"])
    pivot = Pivot(routes())
    pivot.require_saved(TranslationJob(["uno"], "es", "fr"), DECODING)
    pivot.require_saved(TranslationJob(["un"], "fr", "es"), DECODING)
    assert not Path("ran").exists()


def test_the_error_survives_the_way_between_processes():
    error = MissingTranslationsError({Segment("uno", "es", "en"): Path("a.missing.csv")})
    received = pickle.loads(pickle.dumps(error))
    assert (received.texts, str(received)) == (error.texts, str(error))


def test_any_other_error_stops_the_work():
    tried = []

    def work(item):
        tried.append(item)
        raise PivotlabError("no such language")

    with pytest.raises(PivotlabError, match="no such language"):
        try_all(work, [1, 2])
    assert tried == [1]
