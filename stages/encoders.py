"""Download the classifiers' encoders and note their revisions."""

from pivotlab.classify.learners.encoders import choose_encoders
from pivotlab.pipeline.stage import run

if __name__ == "__main__":
    run(choose_encoders)
