"""What the fine-tuning scripts share with the scorer."""

from spanex_metric.models.forward.tokens import max_length
from spanex_metric.models.hardware import is_native
from spanex_metric.models.stored import folder_digest
from spanex_metric.models.token_model import check_has_vocabulary, is_saved_as_classifier
from spanex_metric.results.accuracy import accuracy_and_f1
from spanex_metric.running.processes import Processes, join_processes

__all__ = [
    "Processes",
    "accuracy_and_f1",
    "check_has_vocabulary",
    "folder_digest",
    "is_native",
    "is_saved_as_classifier",
    "join_processes",
    "max_length",
]
