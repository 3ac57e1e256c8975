"""The data and the small functions that every layer shares. Nothing here imports another layer."""
