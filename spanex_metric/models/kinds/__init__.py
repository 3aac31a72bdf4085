"""Recognising what was given as a model, and opening it."""
