"""The worker processes that do all parsing: their pool, their fork server and their tasks."""
