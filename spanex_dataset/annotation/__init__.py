"""The paper's annotation pipeline: brat in and out, system interactions, quality rules, statistics."""
