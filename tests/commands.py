"""Running `pivotlab` within the test's process."""

import pytest
from typer.testing import CliRunner

from pivotlab.cli.main import app
from pivotlab.core.tables import read_table


def pivotlab(command, piped=None):
    result = CliRunner().invoke(app, command.split(), input=piped, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result


def refusal(command):
    result = CliRunner().invoke(app, command.split(), catch_exceptions=False)
    assert result.exit_code == 1, result.output
    return result.output


def table(name, folder="out"):
    return read_table(f"{folder}/tables/{name}.csv")


def assert_repeats(labels, method, exact, folder="out"):
    """`predict` repeats all scored labels, or in int8 just the share that `compare` recorded.

    Whether rounding to int8 flips a near tie depends on the CPU.
    """
    rows = table("predictions", folder).query("method == @method")
    served = table("serving", folder).set_index("method").loc[method]
    same = [str(x) == str(y) for x, y in zip(labels, rows.prediction, strict=True)]
    if set(rows.precision) == {"int8"}:  # it was scored as it is served, so there is no copy
        assert all(same)
        return
    expected = 100 if exact or served.precision == "float32" else served.agreement
    assert len(same) == served.n
    assert 100 * sum(same) / len(same) == pytest.approx(expected, abs=1e-3)
    assert expected >= 97
