"""Check every setting of the profile before long work starts."""

from dataclasses import asdict

from pivotlab.core.files import write_json, write_text
from pivotlab.workflows.profile import check_engine, check_massive, check_systems, read_profile
from pivotlab.workflows.stage import Stage, run


def main(stage: Stage) -> None:
    profile = read_profile(stage.params, stage.profile)
    check_massive(profile)
    check_systems(profile)
    check_engine(profile)
    write_json(stage.data / "settings.json", asdict(profile))  # with every default filled in
    # The first stages depend on this file. It never changes, so it orders them and reruns none.
    write_text(stage.data / "checked", "The settings are valid.\n")


if __name__ == "__main__":
    run(main)
