"""One module for each method that finds the interactions which a model uses."""
