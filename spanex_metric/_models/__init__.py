"""From sets of words to class probabilities."""
