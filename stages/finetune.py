"""Train classifiers on the encoder that `model` selects (`english`) or on the others (`fixed`)."""

import sys

from pivotlab.classification.learners.grid import train_classifiers
from pivotlab.pipeline.stage import run

if __name__ == "__main__":
    run(lambda study: train_classifiers(study, part=sys.argv[2]))
