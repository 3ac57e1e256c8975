"""What users give: options, and the files that options name."""
