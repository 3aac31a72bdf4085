"""What the scores say, and how sure that is."""
