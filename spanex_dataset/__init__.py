"""SpanEx instances: where they come from, and how new ones are annotated and checked."""

from spanex_dataset._annotation.brat_export import export_brat
from spanex_dataset._annotation.brat_import import import_brat
from spanex_dataset._annotation.rules import check
from spanex_dataset._annotation.stats import stats
from spanex_dataset._published_rows import to_published
from spanex_dataset._reading.sources import read
from spanex_dataset._words import words
from spanex_dataset.building.pipeline import build, load

__all__ = ["build", "check", "export_brat", "import_brat", "load", "read", "stats", "to_published", "words"]
