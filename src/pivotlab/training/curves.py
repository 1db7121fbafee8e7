"""Training curves, written through DVCLive so that `dvc plots` can draw them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

Point = dict[str, float]  # `step`, and the values measured there


@contextmanager
def live_curves(curves: Path | None, name: str) -> Iterator[Callable[[Point], None]]:
    """Yield a function that logs a point to `curves/<name>`, skipping steps already logged."""
    if curves is None:
        yield lambda point: None
        return
    from dvclive import Live
    from scmrepo.exceptions import SCMError

    class Curves(Live):  # overrides a private method, so pyproject.toml bounds DVCLive's version
        def _init_dvc(self) -> None:
            self._dvc_file = "dvc.yaml"
            with suppress(SCMError):  # DVCLive needs a commit, which a new repository lacks
                super()._init_dvc()

    logged = set()
    with Curves(str(curves / name), save_dvc_exp=False, dvcyaml=False) as live:

        def record(point: Point) -> None:
            if point["step"] in logged:
                return
            logged.add(point["step"])
            live.step = int(point["step"])
            for name, value in point.items():
                if name != "step":
                    live.log_metric(name, round(value, 5))
            live.make_summary()

        yield record
    # DVCLive's summary repeats the last point. `dvc plots` would take it for a curve, and warn.
    Path(live.metrics_file).unlink()
