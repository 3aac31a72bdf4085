"""Rows of scores and the run that made them, in memory."""
