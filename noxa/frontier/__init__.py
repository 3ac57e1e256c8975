"""The frontier: which URLs a run visits, in what order, and what became of each."""
