"""What the fine-tuning scripts share with the scorer."""

from spanex_metric.models.forward.quiet import quietly
from spanex_metric.models.forward.tokens import max_length
from spanex_metric.models.hardware import is_native
from spanex_metric.models.kinds.stored import folder_digest
from spanex_metric.models.kinds.token_model import check_has_vocabulary
from spanex_metric.models.labels import TASK_IN_CONFIG, class_names
from spanex_metric.results.result_data import Accuracy
from spanex_metric.running.processes import Processes, join_processes

__all__ = [
    "TASK_IN_CONFIG",
    "Accuracy",
    "Processes",
    "check_has_vocabulary",
    "class_names",
    "folder_digest",
    "is_native",
    "join_processes",
    "max_length",
    "quietly",
]
