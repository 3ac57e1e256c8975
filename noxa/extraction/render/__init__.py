"""Write the document model as markdown, text, HTML and chunks."""
