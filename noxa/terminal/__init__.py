"""The command line's parts: its flags, what each command does, and how results are written."""
