"""Record digests of the local models and other files that the profile's settings name."""

import sys
from pathlib import Path

from pivotlab.core.settings import read_params
from pivotlab.runtime.console import terminal
from pivotlab.runtime.local_files import record_local_files

if __name__ == "__main__":
    with terminal():
        record_local_files(read_params(Path("params.yaml")), profile=sys.argv[1])
