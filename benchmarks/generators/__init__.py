"""Sites made by real generators, each with the list of pages that a user wants from it."""
