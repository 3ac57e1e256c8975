"""PDF: from drawn text, by way of lines and columns, to paragraphs and tables."""
