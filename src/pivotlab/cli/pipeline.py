"""The commands around the pipeline, and `stage`, which `pivotlab init`'s pipeline calls."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from pivotlab.runtime.console import log, terminal
from pivotlab.runtime.entry import entry_point

ProfileName = Annotated[
    str | None, typer.Argument(help="Profile in params.yaml; by default the active one.")
]


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Folder for the pipeline.")],
    upgrade: Annotated[
        bool,
        typer.Option("--upgrade", help="Update an existing pipeline to the installed pivotlab."),
    ] = False,
    translation: Annotated[
        bool,
        typer.Option(
            "--translation",
            help="Start from one small profile that trains translation models on your own corpus.",
        ),
    ] = False,
) -> None:
    """Write the DVC pipeline into an empty folder, ready for `dvc repro`."""
    with terminal():
        from pivotlab.pipeline.init import init as write_pipeline

        write_pipeline(folder, upgrade=upgrade, translation=translation)
        if translation:
            log.info(
                "Put your text into %s and %s, and list its languages in params.yaml, "
                "which describes the files.",
                folder / "inputs" / "corpus",
                folder / "inputs" / "testsets",
            )
        log.info("In %s, run `dvc repro`. Commit its files before any `dvc exp run`.", folder)


def stage(
    name: Annotated[str, typer.Argument(help="Stage script to run, such as train.")],
    arguments: Annotated[list[str], typer.Argument(help="Profile, then any other arguments.")],
) -> None:
    """Run one stage of a pipeline made by `pivotlab init`. DVC calls this command."""
    with terminal():
        from pivotlab.pipeline.init import run_stage

        run_stage(name, arguments)


def plan(profile: ProfileName = None) -> None:
    """Estimate a profile's sentences, training runs, memory and disk, in a pipeline's folder."""
    with entry_point():
        from pivotlab.pipeline.plan import estimate
        from pivotlab.pipeline.profile import read_profile
        from pivotlab.pipeline.sections import DEFAULT_MODEL
        from pivotlab.pipeline.stage import open_params

        params, name = open_params(profile)
        for item in estimate(read_profile(params, name), str(params.get("model", DEFAULT_MODEL))):
            digits = 1 if item.unit == "GB" else 0
            amount = "unknown" if item.amount is None else f"{item.amount:,.{digits}f}"
            typer.echo(f"{item.what:<42}{amount:>14} {item.unit}")


def fetch(
    profile: ProfileName = None,
    model: Annotated[
        str | None,
        typer.Option(metavar="ENCODER", help="Fetch for this value of the setting `model`."),
    ] = None,
) -> None:
    """Download all the data and models of a profile, so that it can then run without internet."""
    with entry_point():
        from pivotlab.pipeline.fetch import fetch_profile
        from pivotlab.pipeline.profile import read_profile
        from pivotlab.pipeline.sections import DEFAULT_MODEL
        from pivotlab.pipeline.stage import open_params

        params, name = open_params(profile)
        fetch_profile(read_profile(params, name), model or str(params.get("model", DEFAULT_MODEL)))
        log.info("All that %s needs is here. Without internet, set HF_HUB_OFFLINE=1.", name)


def dry_run(
    changes: Annotated[
        list[str] | None,
        typer.Option(
            "--set-param",
            "-S",
            metavar="KEY=VALUE",
            help="Setting to change, as for `dvc exp run`. May be given several times.",
        ),
    ] = None,
) -> None:
    """Show which stages `dvc exp run` would run with the same -S arguments. Change nothing."""
    with entry_point():
        from pivotlab.pipeline.dry_run import describe
        from pivotlab.pipeline.dry_run import dry_run as find_reruns

        typer.echo(describe(*find_reruns(changes or [])), nl=False)


def doctor() -> None:
    """Check that training, translating and scoring work on this machine, and say how to fix them.

    In a pipeline's folder with jobs.cluster set to slurm, it also submits one job.
    """
    with entry_point():
        from pivotlab.core.settings import read_params, validate
        from pivotlab.pipeline.doctor import doctor as run
        from pivotlab.runtime.workers import JobSettings

        path = Path("params.yaml")
        params = read_params(path) if path.exists() else {}
        is_healthy = run(validate(JobSettings, params.get("jobs", {}), "jobs"), typer.echo)
    raise typer.Exit(0 if is_healthy else 1)


def cache(
    prune: Annotated[
        float | None,
        typer.Option(min=0, metavar="DAYS", help="Remove entries unused for DAYS; 0 removes all."),
    ] = None,
) -> None:
    """Show the size of the cache of downloads, models and translations, or prune it."""
    from pivotlab.runtime.cache import entries, root
    from pivotlab.runtime.cache import prune as prune_entries

    with terminal():
        removed = [] if prune is None else prune_entries(prune)
        remaining = entries()
    if prune is not None:
        megabytes = sum(entry.size for entry in removed) / 1e6
        typer.echo(f"Removed {len(removed)} entries, {megabytes:,.1f} MB")
    sizes, counts = Counter[str](), Counter[str]()
    for entry in remaining:
        sizes[entry.kind] += entry.size
        counts[entry.kind] += 1
    typer.echo(root())
    rows = [(kind, counts[kind], size) for kind, size in sizes.most_common()]
    rows.append(("total", counts.total(), sizes.total()))
    for kind, count, size in rows:
        typer.echo(f"{kind:<14}{count:>7} entries{size / 1e6:>12,.1f} MB")
