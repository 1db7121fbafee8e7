"""Make the empty folders for the user's own files, which a clone lacks."""

import sys
from pathlib import Path

from pivotlab.pipeline.own_files import make_empty_folders
from pivotlab.runtime.console import terminal

if __name__ == "__main__":
    with terminal():
        make_empty_folders(Path(sys.argv[1]))
