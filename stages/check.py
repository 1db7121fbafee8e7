"""Check every setting of the profile before long work starts."""

from dataclasses import asdict

from pivotlab.core.files import write_json, write_text
from pivotlab.pipeline.profile import check_profile, read_profile
from pivotlab.pipeline.stage import Workspace, open_params, run


def main(workspace: Workspace) -> None:
    profile = read_profile(*open_params(workspace.profile))
    check_profile(profile, workspace.model)
    write_json(workspace.data / "settings.json", asdict(profile))  # with every default filled in
    # Stages depend on this file to run after the check. Only `translation_study` changes its text.
    skipped = "" if profile.translation_study else "The translation study is skipped.\n"
    write_text(workspace.data / "checked", f"The settings are valid.\n{skipped}")


if __name__ == "__main__":
    run(main)
