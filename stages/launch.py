"""Start the stage script that is named first, unless the profile has no use for it."""

import sys
from pathlib import Path

from pivotlab.pipeline.launch import launch
from pivotlab.runtime.console import terminal

if __name__ == "__main__":
    with terminal():
        launch(Path(sys.argv[1]), sys.argv[2:])
