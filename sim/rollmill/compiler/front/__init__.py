"""The front end: from Python's syntax trees to the IR."""
