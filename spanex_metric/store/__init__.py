"""The result folder: writing it, reading it, and upgrading what earlier releases wrote."""
