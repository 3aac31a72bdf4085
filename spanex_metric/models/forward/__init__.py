"""From token rows to logits."""
