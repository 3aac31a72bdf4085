"""Whatever a user names or hands over, as instances. Only here is `sample`, `snli`, `fever` or a folder resolved."""
