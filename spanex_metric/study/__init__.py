"""One run: its sources of spans, and its work."""
