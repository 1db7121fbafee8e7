"""Download the classifiers' encoders and note their revisions."""

from pivotlab.classification.learners.encoders import choose_encoders
from pivotlab.pipeline.stage import run

if __name__ == "__main__":
    run(choose_encoders)
