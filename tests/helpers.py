"""Hand-built models whose answers can be worked out on paper, and small conveniences."""

import itertools
import json
import math
import os
import subprocess
import sys
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
import transformers
from tokenizers import Tokenizer, models, pre_tokenizers, processors

import spanex_dataset
from spanex_dataset.reading import Reading, read_data
from spanex_dataset.schema import to_row
from spanex_metric.core.game import Game, Games
from spanex_metric.core.settings import Settings
from spanex_metric.models.forward.token_rows import TokenRow
from spanex_metric.models.kinds.function import FunctionClassifier

ROOT = Path(__file__).parents[1]
SHARED = ROOT.parent / "shared" / "data"
NLI_MODEL = "cross-encoder/nli-MiniLM2-L6-H768"
PAIR = {"premise": "Two women are running", "hypothesis": "Two men are walking"}
TWO_PROCESSES = ("-m", "torch.distributed.run", "--nproc_per_node=2", "--standalone", "--local-addr=127.0.0.1")


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


def python(*arguments, env=None, cwd=ROOT):
    command = [sys.executable, *map(str, arguments)]
    env = os.environ | (env or {})
    env["PYTHONPATH"] = os.pathsep.join(filter(None, [str(ROOT / "tests/startup"), env.get("PYTHONPATH")]))
    done = subprocess.run(command, env=env, cwd=cwd, capture_output=True, text=True, timeout=400)
    return Outcome(done.returncode, done.stdout, done.stderr)


def write_rows(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def files_in(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def relation(row, premise, hypothesis, labels, annotators=(0,), level="high"):
    """A relation in the published format."""
    found = {"id": f"<{premise}/{hypothesis}>", "level": level, "labels": list(labels), "annotators": list(annotators)}
    for part, text in (("premise", premise), ("hypothesis", hypothesis)):
        start = row[part].index(text)
        found |= {f"{part}_text": text, f"start_{part}": start, f"end_{part}": start + len(text)}
    return found


def published_row(number=0, label="contradiction", kind="Antonym"):
    row = {"id": f"id{number}", "original_id": str(number), "label": label, **PAIR}
    row["hypothesis"] += f" {number}"
    return {**row, "relations": [relation(row, "women", "men", [kind, kind], [0, 1])]}


@cache
def vocabulary():
    texts = [*PAIR.values(), *(row[part] for row in spanex_dataset.read("sample") for part in PAIR)]
    words = {word for text in texts for word, _ in pre_tokenizers.BertPreTokenizer().pre_tokenize_str(text)}
    return {word: id_ for id_, word in enumerate(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *sorted(words)])}


def word_tokenizer(**options):
    tokenizer = Tokenizer(models.WordLevel(vocabulary(), "[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    specials = {f"{name}_token": f"[{name.upper()}]" for name in ("pad", "unk", "cls", "sep", "mask")}
    inputs = ["input_ids", "token_type_ids", "attention_mask"]
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizer, model_input_names=inputs, **specials | options
    )


class Odds(torch.nn.Module):
    """The odds of class 1 are `base` times the factor of every word in the input. It remembers its batches."""

    def __init__(self, base=1.0, one_logit=False, **factors):
        super().__init__()
        weights = torch.tensor([math.log(factors.get(word, 1)) for word in vocabulary()])
        self.weights, self.base, self.one_logit = torch.nn.Parameter(weights), math.log(base), one_logit
        self.batches = []

    def forward(self, input_ids, attention_mask):
        self.batches.append(
            [tuple(ids[mask.bool()].tolist()) for ids, mask in zip(input_ids, attention_mask, strict=True)]
        )
        logit = (self.weights[input_ids] * attention_mask).sum(1, keepdim=True) + self.base
        return logit if self.one_logit else torch.cat([torch.zeros_like(logit), logit], 1)


def tiny_bert(seed=0, kind="Bert", **options):
    torch.manual_seed(seed)
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 48}
    names = {"id2label": dict(enumerate(("entailment", "neutral", "contradiction")))}
    config = getattr(transformers, f"{kind}Config")(
        **{"vocab_size": len(vocabulary()), "initializer_range": 0.3, "pad_token_id": 0} | sizes | names | options
    )
    return getattr(transformers, f"{kind}ForSequenceClassification")(config).eval()


def needs_words(*words):
    """A function model that is sure of class 0 only while all of `words` are there."""

    def model(pairs):
        present = [set(words) <= set(f"{premise} {hypothesis}".split()) for premise, hypothesis in pairs]
        return [[0.9, 0.1] if is_there else [0.2, 0.8] for is_there in present]

    return model


def antonym_rows(count=30, annotators=(0, 1, 2)):
    """Contradictions whose antonyms are always hot and cold, with other types on other words."""
    rows = []
    for number in range(count):
        filler = " ".join(f"w{word}" for word in range(3 + number % 5))
        links = [("antonym", "hot", "cold"), ("synonym", "tea", "brew"), ("hypernym_p2_p1", "mug", "vessel")]
        interactions = [
            {"type": kind, "level": "low", "annotator": annotator, "premise": one, "hypothesis": two}
            for annotator in annotators
            for kind, one, two in links
            if kind != "antonym" or annotator <= number % 3
        ]
        texts = {"premise": f"the hot tea {filler} mug", "hypothesis": f"a cold brew vessel n{number} {filler}"}
        rows.append(
            {"id": f"row{number}", "task": "snli", "label": "contradiction", **texts, "interactions": interactions}
        )
    return rows


def link(kind, premise, hypothesis, level="high", annotator=0):
    return {"type": kind, "level": level, "annotator": annotator, "premise": premise, "hypothesis": hypothesis}


def spans_at_level(row, level):
    return {
        (each["type"], *(each.get(part, {}).get("text") for part in PAIR))
        for each in row["interactions"]
        if each["level"] == level
    }


def ranked_by(rows, name, *pairs):
    links = [{"premise": one, "hypothesis": two, "score": -rank} for rank, (one, two) in enumerate(pairs)]
    return [{**row, "explainer": name, "interactions": links} for row in rows]


def game_of(case, seed=0):
    """For its words and its draws: it has no model."""
    return Game(case, Games(FunctionClassifier(None, Settings()), Settings("delete", seed=seed).rules))


def never_asked(pairs):
    raise AssertionError("the model ran")


HOSTILE = "</script><script>document.title='run'</script><img src=x>"


HOSTILE_MODELS = {"antonyms": needs_words("hot", "cold"), "=1+1 <b>$\\x$": needs_words("tea")}


def hostile_rows():
    found = antonym_rows(30)
    found[0] |= {"id": HOSTILE, "label": "neutral", "premise": f"😀 {found[0]['premise']} {HOSTILE}"}
    found[0]["interactions"].append({"type": "=1+1", "level": "low", "annotator": 0, "premise": HOSTILE})
    return found


CLASSES = ("entailment", "neutral", "contradiction")


def with_logits(logits_of):
    """A function model with three classes, from a function of the set of words in the input to its logits."""

    def model(pairs):
        logits = [logits_of(set(f"{premise} {hypothesis}".split())) for premise, hypothesis in pairs]
        return torch.tensor(logits, dtype=torch.float64).softmax(1)

    return model


# The logit of contradiction is 3 with both words, or with either. Less the mean over the classes, that is 2.
HOT_AND_COLD = with_logits(lambda words: [0, 0, 3 * ({"hot", "cold"} <= words)])
HOT_OR_COLD = with_logits(lambda words: [0, 0, 3 * bool({"hot", "cold"} & words)])


def read_with_notes(source, **options):
    """The rows, and the notes on reading them."""
    data = read_data(source, options.pop("split", None), Reading.of(options))
    return [to_row(instance) for instance in data.instances], list(data.reading.notes)


def quoted(row, *names):
    """Each interaction's two spans as text, and the fields named."""
    return [(*(each.get(part, {}).get("text") for part in PAIR), *map(each.get, names)) for each in row["interactions"]]


def word_scores(row):
    """The scores in a row that ranks words, in the order of the words."""
    placed = []
    for each in row["interactions"]:
        part = "hypothesis" if "hypothesis" in each else "premise"
        placed.append((part == "hypothesis", each[part]["start"], each["score"]))
    return [score for *_, score in sorted(placed)]


def as_function_of_words(probability_of):
    """A model of single texts or pairs. Class 0 has this probability, given the set of words in the input."""

    def model(inputs):
        texts = [each if isinstance(each, str) else " ".join(filter(None, each)) for each in inputs]
        return [[probability, 1 - probability] for probability in (probability_of(set(t.split())) for t in texts)]

    return model


def tangled(count, seed=0):
    """A text, and a function of its words in which every two interact. With all of them, it is above a half."""
    generator, words = np.random.default_rng(seed), [f"w{number}" for number in range(count)]
    weights = generator.normal(size=(count, count)) / math.sqrt(count) / 2 + np.diag(generator.normal(size=count))
    weights *= np.sign(weights.sum())

    def probability_of(present):
        kept = np.array([word in present for word in words])
        return 1 / (1 + math.exp(-(kept @ weights @ kept) / math.sqrt(count)))

    return " ".join(words), probability_of


def tiny_llm(kind="llama", seed=0, **options):
    """Every weight is random, biases and norms too."""
    torch.manual_seed(seed)
    sizes = {"hidden_size": 16, "intermediate_size": 24, "num_hidden_layers": 2, "num_attention_heads": 4}
    tokens = {"vocab_size": 40, "pad_token_id": 0, "bos_token_id": 1, "eos_token_id": 2}
    config = transformers.AutoConfig.for_model(
        kind, **sizes | tokens | {"num_key_value_heads": 2, "head_dim": 4} | options
    )
    return shaken(transformers.AutoModelForCausalLM.from_config(config))


@torch.no_grad()
def shaken(model):
    """A new model's biases are zero and its norms one, which would hide a step that an engine left out."""
    for parameter in model.parameters():
        parameter.add_(0.2 * torch.randn_like(parameter))
    return model.eval()


def random_rows(generator, count, longest, vocabulary_size=40, segments=False):
    """Token rows that begin alike, as perturbed ones do. Some are equal, and some begin with a whole other one."""
    rows = [tuple(generator.choices(range(3, vocabulary_size), k=longest))]
    for _ in range(count - 1):
        start = generator.choice(rows)[: generator.randint(1, longest)]
        rows.append(start + tuple(generator.choices(range(3, 8), k=generator.randint(0, longest - len(start)))))
    generator.shuffle(rows)
    return [TokenRow.of(ids, tuple(generator.choices((0, 1), k=len(ids))) if segments else None) for ids in rows]


def engines_named(name, engines):
    """With and without oneDNN, where torch has it."""
    engine = next(each for each in engines if each.name == name)
    return [engine.runner(torch.float32, onednn) for onednn in {False, torch.backends.mkldnn.is_available()}]


@torch.no_grad()
def answers_one_by_one(model, rows, answers):
    """Each answer's log-probability after each row, by a call of its own."""
    found = torch.zeros(len(rows), len(answers))
    for (line, row), (column, answer) in itertools.product(enumerate(rows), enumerate(answers)):
        if model.config.is_encoder_decoder:
            logits = model(input_ids=torch.tensor([row.ids]), labels=torch.tensor([answer])).logits[0]
        else:
            logits = model(input_ids=torch.tensor([row.ids + answer])).logits[0, -len(answer) - 1 : -1]
        found[line, column] = logits.log_softmax(-1)[range(len(answer)), answer].sum()
    return found
