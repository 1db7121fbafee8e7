"""Look whether a local model, or another file that the profile's settings name, has changed."""

import sys
from pathlib import Path

from pivotlab.core.settings import read_params
from pivotlab.pipeline.section_files import recorded_settings
from pivotlab.runtime.console import terminal
from pivotlab.runtime.local_files import write_digest

if __name__ == "__main__":
    with terminal():
        write_digest(recorded_settings(read_params(Path("params.yaml")), profile=sys.argv[1]))
