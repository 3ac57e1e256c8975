"""Read the chosen part of an HTML tree into the document model."""
