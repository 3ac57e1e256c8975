"""XLSX, streamed a row at a time."""
