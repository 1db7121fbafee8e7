"""Zero-shot translation and cross-lingual classification, as one pipeline."""

import os

# OpenMP's threads otherwise spin while they wait, and hold up the one that they are waiting for
# whenever another program keeps a core busy. OpenMP reads this once, when torch is first imported.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
