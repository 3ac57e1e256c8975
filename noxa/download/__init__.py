"""Downloading, with the state behind it: Services for each process, a RunContext for each run."""
