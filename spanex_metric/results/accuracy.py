"""Accuracy and macro F1."""

from collections import Counter
from collections.abc import Hashable, Sequence


def accuracy_and_f1(gold: Sequence[Hashable], predicted: Sequence[Hashable]) -> dict[str, float]:
    """Macro F1 averages over the classes that are gold or predicted at least once."""
    correct = Counter(label for label, guess in zip(gold, predicted, strict=True) if label == guess)
    mentions = Counter(gold) + Counter(predicted)
    f1 = [2 * correct[label] / mentions[label] for label in sorted(mentions, key=str)]
    return {"accuracy": correct.total() / len(gold), "macro_f1": sum(f1) / len(f1)}
