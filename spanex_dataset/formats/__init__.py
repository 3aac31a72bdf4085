"""From files and rows to checked instances."""
