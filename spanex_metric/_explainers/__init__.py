"""Find the interactions that a model uses, or bring your own."""
