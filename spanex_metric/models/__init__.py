"""One module for each kind of model, and under them the forward passes."""
