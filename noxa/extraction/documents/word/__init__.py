"""DOCX, read from its XML: python-docx shows no insertions, text boxes or footnotes."""
