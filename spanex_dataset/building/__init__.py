"""From source files to a typed dataset folder."""
