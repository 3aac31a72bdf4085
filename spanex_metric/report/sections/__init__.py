"""The sections of the page, each as a list of blocks."""
