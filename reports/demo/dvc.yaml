# `dvc metrics show` lists this profile, whether or not it is the active one.
metrics: [metrics.json]
