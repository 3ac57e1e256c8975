"""Several machines, on Celery: one coordinator keeps the frontier, and workers fetch slices."""
