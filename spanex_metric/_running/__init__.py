"""Long runs: several processes, and saved work to resume from."""
