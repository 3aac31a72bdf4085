"""Other tools' formats. Each module only parses: it turns their rows into ours, which are then checked as usual."""
