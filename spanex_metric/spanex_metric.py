"""What `evaluate.load` runs. It copies this file elsewhere, so the work stays in the installed package."""

# Indented, so that `evaluate` does not see it and advise a `pip install` of a name that is not ours on PyPI.
try:
    from spanex_metric import _evaluate_module
except ModuleNotFoundError as error:
    if error.name != "spanex_metric":
        raise
    raise ImportError(
        "This metric needs the spanex package, which is not on PyPI. Install it with: pip install <a clone of spanex>"
    ) from None


class SpanexMetric(_evaluate_module.SpanexMetricBase):
    """Faithfulness of span explanations to a sequence classifier."""
