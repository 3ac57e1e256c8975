"""Fits the model that chooses content. Run it as `python -m training`."""
