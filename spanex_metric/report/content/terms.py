"""The words that a reader of the page may not know. Each section explains those that it uses."""

from collections.abc import Collection

import pandas as pd

TERMS = {
    "comprehensiveness": "How far the class's probability falls without the spans. Comp. for short; higher is better.",
    "largest drop": "How far the class's probability falls without both texts' spans, or either's alone, at most.",
    "sufficiency": "How far it falls with nothing but the spans. Suff. for short; lower is better.",
    "post-hoc accuracy": "How often the spans alone give the same prediction.",
    "per word": "The score divided by the number of words that were masked or deleted.",
    "synergy": "What two spans do to a class's logit jointly, beyond what each does by itself.",
    "controls": "Pairs that keep one of the two spans, and give it another partner.",
    "annotation": "The spans that came with the data, as opposed to an explainer's.",
    "matched": "Chance: other spans, with as many words in each text as the explanation.",
    "random_phrase": "The paper's baseline: random spans in both texts, sized like the annotated ones.",
    "part_phrase_p1": "The paper's baseline that keeps the second text's spans, and draws the first's at random.",
    "part_phrase_p2": "The paper's baseline that keeps the first text's spans, and draws the second's at random.",
    "level": "High: the largest phrases that stand in the relation. Low: the smallest that still do.",
    "relevant": "Of a type that justifies the gold label: antonym for contradiction, synonym and hypernym_p2_p1 for "
    "entailment, hypernym_p1_p2 and dangler_sys_p2 for neutral.",
    "synonym": "The two spans mean the same.",
    "antonym": "The two spans exclude each other.",
    "hypernym_p1_p2": "The span of the first text (the premise or evidence) is the more general.",
    "hypernym_p2_p1": "The span of the second text (the hypothesis or claim) is the more general.",
    "dangler_sys_p1": "A span of the first text that nothing in the second is linked with.",
    "dangler_sys_p2": "A span of the second text that nothing in the first is linked with.",
    "word F1": "How far the explainer's top words are the annotated ones. For annotators, each against the others.",
    "passes": "How often the explainer ran the model.",
}


SCORE_TERMS = ("comprehensiveness", "sufficiency", "post-hoc accuracy", "per word")


def glossary(terms: Collection[str]) -> dict[str, str]:
    return {term: meaning for term, meaning in TERMS.items() if term in terms}


def names_in(table: pd.DataFrame) -> list[str]:
    """The terms that its rows are named by."""
    terms = [*table.type.unique(), *table.get("explainer", table.type).unique()]
    terms += ["level"] if (table.level != "").any() else []
    return terms + (["relevant"] if (table.type != "").any() else [])
