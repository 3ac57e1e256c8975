"""The HTML tree: parsing it, and what its elements and links mean."""
