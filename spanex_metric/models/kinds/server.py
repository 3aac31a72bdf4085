"""A prompted language model that is named by its server's address."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from spanex_common.arguments import Json
from spanex_common.messages import first_line, located, shown
from spanex_dataset.schema import Instance
from spanex_metric.core.classifier import Progress
from spanex_metric.core.settings import Settings
from spanex_metric.models.addresses import SERVER
from spanex_metric.models.forward.token_rows import TokenRow
from spanex_metric.models.labels import class_names
from spanex_metric.models.memory import Memory
from spanex_metric.models.model import Model
from spanex_metric.models.prompt import Prompt
from spanex_metric.models.prompt_classifier import PromptClassifier, softmax, where_it_answers
from spanex_metric.models.served.connection import Connection, RefusedError
from spanex_metric.models.served.dialects import Dialect, dialect_of
from spanex_metric.models.wording import Ids

_BATCH = 128  # Prompts between two savings.
_NOISE = 0.05  # In probability. A quantised model's answers move so much with the cache and the batches.


def of(name: str, prompt: Prompt) -> Model:
    """`name` is URL or URL#MODEL."""
    address, _, served_as = name.partition("#")
    with _understood(address):
        connection = Connection(address)
        card = _card(connection, served_as)
        with located(name):
            server = dialect_of(connection, card, prompt)
    identity = hashlib.sha256(repr([card.get(key) for key in ("root", "meta")]).encode()).hexdigest()[:12]
    memory = Memory(_BATCH, softmax, _NOISE)

    def check_instance(instance: Instance) -> None:
        prompt.check_instance(instance)
        special = server.special_token_in(" ".join((*instance.texts, *prompt.further_texts(instance.prompt_fields))))
        if special:
            raise ValueError(
                f"it holds {shown(special)}, which {name} would read as a special token. Change that, or run the model "
                "in this process, where it stays text."
            )

    @contextmanager
    def opened(settings: Settings, _: object) -> Iterator[PromptClassifier]:
        def served(own: Prompt) -> _Served:
            return _Served(server if own is prompt else dialect_of(connection, card, own), memory, settings.mask_with)

        yield where_it_answers(served, prompt)

    return Model(
        name,
        open=opened,
        device_name=lambda _: SERVER,
        labels=class_names(name, None, list(prompt.answers)),
        revision=f"{card['id']} ({identity})",
        own_precision=lambda _: "the server's precision",
        text_count=prompt.text_count,
        prompt=server.wording.record,
        check_instance=check_instance,
        memory=memory,
    )


def _card(connection: Connection, served_as: str) -> Json:
    try:
        cards = {card["id"]: card for card in connection.ask(f"{connection.api}/models")["data"]}
    except RefusedError as error:
        if not served_as:
            raise ValueError(
                f"{error}. Correct the address, or name the model, as in {connection.address}#NAME."
            ) from None
        cards = {served_as: {"id": served_as}}
    if served_as not in cards and (served_as or len(cards) != 1):
        raise ValueError(
            f"{connection.address} serves {shown(sorted(cards), 300)}. Name one, as in {connection.address}#NAME "
            "(in Python, served_as=NAME)."
        )
    card = dict(cards[served_as or min(cards)])
    return card | {"max_model_len": cards.get(card.get("parent"), card).get("max_model_len")}  # An adapter has none.


class _Served(PromptClassifier):
    def __init__(self, server: Dialect, memory: Memory, mask_with: str | None) -> None:
        super().__init__(server, server.limit, mask_with)
        self._server, self._memory = server, memory

    @property
    def engine(self) -> str:
        return self._server.name

    def _log_probabilities(self, rows: Sequence[TokenRow], progress: Progress, *, fp32: bool) -> np.ndarray:
        """In sorted order, each prompt shares the most with the one before it, which the server still holds."""
        order = sorted(range(len(rows)), key=lambda number: rows[number].ids)
        questions = [(rows[number].ids, rows[number] in self._answer_mass) for number in order]
        return self._memory.answers(questions, self._ask, progress)[np.argsort(order)]

    def _ask(self, questions: list[tuple[Ids, bool]]) -> np.ndarray:
        def answer(question: tuple[Ids, bool]) -> list[float]:
            return self._server.log_probabilities(question[0], are_absolute=question[1])

        with _understood(self._server.connection.address):
            return np.array(self._server.connection.each(answer, questions, self._server.workers), float)


@contextmanager
def _understood(address: str) -> Iterator[None]:
    try:
        yield
    except (LookupError, TypeError, AttributeError) as error:
        raise ValueError(
            f"{address} answers in a form that we do not know ({type(error).__name__}: {first_line(error)}). "
            "It must speak OpenAI's protocol, and give log-probabilities for this model."
        ) from None
