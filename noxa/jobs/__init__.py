"""Jobs: crawls that are kept on disk, to be resumed and synced."""
