"""Check every setting of the profile before long work starts."""

from pivotlab.pipeline.profile import check_profile, read_profile, write_checked
from pivotlab.pipeline.stage import Workspace, open_params, run


def main(workspace: Workspace) -> None:
    profile = read_profile(*open_params(workspace.profile))
    check_profile(profile, workspace.model)
    write_checked(profile, workspace.data)


if __name__ == "__main__":
    run(main)
