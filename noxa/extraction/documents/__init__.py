"""Files other than HTML, read into the same document model."""
