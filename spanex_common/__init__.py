"""Plumbing that knows nothing of spans. Nothing here is public."""
