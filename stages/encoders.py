"""Download the classifiers' encoders and note their revisions."""

from pivotlab.classification.roles import ENCODERS, EncoderSettings, pin_encoders
from pivotlab.pipeline.stage import Workspace, run


def main(workspace: Workspace) -> None:
    settings, out = workspace.settings("encoders", EncoderSettings), workspace.output("encoders")
    for part, roles in pin_encoders(settings, workspace.model, workspace.profile).items():
        ENCODERS.write(out / part, roles=roles)


if __name__ == "__main__":
    run(main)
