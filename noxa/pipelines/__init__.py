"""Item pipelines: extraction in the worker pool, then the LLM step."""
