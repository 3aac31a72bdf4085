"""The report: one self-contained page, with its figures and tables as files too."""
