"""Explanations, and the questions that they put to a model. No torch, no pandas and no files."""
