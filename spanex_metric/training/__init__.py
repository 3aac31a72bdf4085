"""Faithfulness while a model trains."""
