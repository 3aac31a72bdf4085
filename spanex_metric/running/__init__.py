"""Any kind of work on many instances: in chunks, on several processes, and resumed after a kill."""
