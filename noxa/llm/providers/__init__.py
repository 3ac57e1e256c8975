"""One module for each way to reach a model. Only these import an SDK."""
