"""Record each section of the profile, with digests of the local files that it names."""

import sys
from pathlib import Path

from pivotlab.core.settings import read_params
from pivotlab.pipeline.section_files import write_section_files
from pivotlab.runtime.console import terminal

if __name__ == "__main__":
    with terminal():
        write_section_files(read_params(Path("params.yaml")), profile=sys.argv[1])
