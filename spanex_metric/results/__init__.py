"""Score rows, their summary, and the folder that keeps them."""
