"""SpanEx instances: where they come from, and how new ones are annotated and checked.

Only the names in `__all__` are public.
"""

from spanex_dataset.annotating import check, export_brat, import_brat, stats
from spanex_dataset.dataset import build, load
from spanex_dataset.reading import read, to_published
from spanex_dataset.segmentation import words

__all__ = ["build", "check", "export_brat", "import_brat", "load", "read", "stats", "to_published", "words"]
