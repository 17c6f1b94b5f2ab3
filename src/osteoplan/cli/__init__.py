"""The command line: thin commands over the typed API."""
