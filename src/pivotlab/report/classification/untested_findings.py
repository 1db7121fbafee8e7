"""The findings of a `compare` without labelled target-language data. None is an accuracy there."""

from pivotlab.classification.analysis.choice import ALL
from pivotlab.core.varieties import language_name
from pivotlab.report.classification.choice_findings import finetuning
from pivotlab.report.facts import RunFacts
from pivotlab.report.results import Results, first_row
from pivotlab.report.wording import Finding, in_prose, interval, listed


def untested(results: Results, facts: RunFacts) -> list[Finding]:
    found = [
        _kept(facts),
        _in_source(results, facts),
        _agreement(results),
        _commonest_label(results),
        finetuning(facts),
    ]
    return [finding for finding in found if finding]


def _kept(facts: RunFacts) -> Finding:
    method, finding = str(facts.kept), Finding("classification", leads=True)
    reason = (
        "because you asked for it" if facts.asked else "as the usual choice, and not on evidence"
    )
    finding.state(f"The method {method} is kept {reason}: {in_prose(method)}.")
    finding.state(
        "Its accuracy in other languages is unknown, because no labelled examples in them were "
        "given. To measure it, label a few hundred and give them as --test."
    )
    finding.detail("The probabilities that predict gives are not calibrated, and are no accuracy.")
    return finding


def _in_source(results: Results, facts: RunFacts) -> Finding | None:
    rows = results.rows("source_accuracy", method=facts.kept)
    if rows.empty:
        return None
    row, finding = first_row(rows), Finding("source", leads=True)
    data = "test examples" if facts.test else "training examples in cross-validation"
    finding.state(
        f"In {language_name(row.language)}, it has an accuracy of "
        f"{interval(row, 'accuracy', unit='%')} on {row.n:,} {data}. Expect less in other "
        "languages, and much less in any that the model does not know."
    )
    return finding


def _agreement(results: Results) -> Finding | None:
    overall = results.rows("agreement", language=ALL)
    if overall.empty:
        return None
    shares = [f"{row.method} on {row.agreement:.0f}%" for row in overall.itertuples()]
    finding = Finding("agreement", leads=True)
    finding.state(
        f"Of {first_row(overall).n:,} unlabelled texts, it agrees with {listed(shares)}. Methods "
        "can agree and both be wrong."
    )
    table = results["agreement"]
    row = first_row(table[table.language != ALL].nsmallest(1, "agreement"))
    finding.detail(
        f"Agreement is lowest in {language_name(row.language)}, with {row.method}: "
        f"{interval(row, 'agreement', unit='%')}."
    )
    return finding


def _commonest_label(results: Results) -> Finding | None:
    """Name the label that is predicted furthest above its share of the training data."""
    if "label_shares" not in results or results["label_shares"].training_share.isna().all():
        return None
    table = results["label_shares"]
    row = first_row(table.loc[[(table.share - table.training_share).idxmax()]])
    finding = Finding(f"label_shares-{row.Index}")
    finding.state(
        f"The label furthest above its share of the training data is “{row.label}”, which has "
        f"{row.share:.0f}% of the predictions in {language_name(row.language)} and "
        f"{row.training_share:.0f}% of the training examples."
    )
    return finding
