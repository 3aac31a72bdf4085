"""Other tools' attributions, aligned with our words."""
