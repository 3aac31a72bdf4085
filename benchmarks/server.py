"""A default run behind llama-server, beside a plain loop that sends the same prompts one by one, as they arise."""

import argparse
import re
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import httpx
import numpy as np
from llama_server import free_port, serving, smol, write_gguf

import spanex_dataset
import spanex_metric
from spanex_common.tables import Table
from spanex_metric.models.prompt import BUILT_IN


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", default="sample")
    parser.add_argument("--limit", type=int, default=3)
    options = parser.parse_args()
    rows = spanex_dataset.read(options.data)[: options.limit]
    jobs: dict[str, Callable[[str], object]] = {"spanex": spanex_metric.Prompted, "A plain loop": plain_loop}
    lines, results = [], []
    with tempfile.TemporaryDirectory() as folder:
        file = write_gguf(*smol(), Path(folder, "smol.gguf"))
        for name, model_at in jobs.items():
            port = free_port()
            with serving(file, port, "--metrics"):
                address, start = f"http://127.0.0.1:{port}", time.perf_counter()
                labels = list(BUILT_IN["nli"]["answers"])
                results.append(spanex_metric.evaluate(model_at(address), rows, labels=labels, progress=False))
                lines.append([name, computed_tokens(address), time.perf_counter() - start])
    print(Table("", ("Client", "Tokens computed", "Seconds"), lines).markdown())
    ours, plain = (result.scores.aopc_comp for result in results)
    print(f"Comprehensiveness differs by {abs(ours - plain).max():.4f} at most.")


def plain_loop(address: str) -> Callable[[Sequence[tuple[str, str]]], list[np.ndarray]]:
    """Through OpenAI's protocol, with a top that is long enough to hold the answers."""
    client, prompt = httpx.Client(base_url=address, timeout=60, trust_env=False), BUILT_IN["nli"]

    def probabilities(premise: str, hypothesis: str) -> np.ndarray:
        message = {"role": "user", "content": prompt["template"].format(premise=premise, hypothesis=hypothesis)}
        body = {"messages": [message], "max_tokens": 1, "logprobs": True, "top_logprobs": 1000}
        (first,) = client.post("/v1/chat/completions", json=body).json()["choices"][0]["logprobs"]["content"]
        logs = {each["token"]: each["logprob"] for each in first["top_logprobs"]}
        weights = np.exp([logs[answer] for answer in prompt["answers"].values()])
        return weights / weights.sum()

    return lambda pairs: [probabilities(*pair) for pair in pairs]


def computed_tokens(address: str) -> int:
    metrics = httpx.get(f"{address}/metrics", trust_env=False).text
    return round(float(re.findall(r"^llamacpp:prompt_tokens_total (\S+)", metrics, re.MULTILINE)[0]))


if __name__ == "__main__":
    main()
