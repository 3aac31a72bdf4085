"""From interactions to the sets of words that get perturbed."""
