"""Benchmarks that run noxa beside its peers. Run one with `uv run python -m benchmarks.NAME`."""
