"""Requests to one server: concurrent, retried, and with its key."""

import os
import re
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import httpx

from spanex_common.arguments import Json
from spanex_common.messages import first_line, shown

KEY = "SPANEX_API_KEY"

WAITS: tuple[float, ...] = (0.5, 1, 2, 4, 8)  # Seconds before each further try.
_WAITS_FOR_A_RATE_LIMIT = (16, 32, 60)
_TIMEOUT = httpx.Timeout(600, connect=10)
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_OPENAI = "https://api.openai.com"

Item = TypeVar("Item")
Found = TypeVar("Found")


class RefusedError(ValueError):
    """The server understood, and will not."""


class Connection:
    """Redirects are not followed, so the key goes nowhere else. It is sent only once the server has asked for one."""

    def __init__(self, address: str) -> None:
        url = httpx.URL(address)
        self.address = address
        self.api = re.sub("(/chat)?/completions$", "", address.rstrip("/")) + ("" if url.path.strip("/") else "/v1")
        self.root = self.api.removesuffix("/v1")
        openais = httpx.URL(os.environ.get("OPENAI_BASE_URL") or _OPENAI)
        is_openais = (url.scheme, url.netloc) == (openais.scheme, openais.netloc)
        self._key = (os.environ.get(KEY) or (is_openais and os.environ.get("OPENAI_API_KEY")) or "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise ValueError(f"The key for {address} has a character that no key has. Set {KEY} again.")
        self._headers: dict[str, str] = {}
        self._client = httpx.Client(timeout=_TIMEOUT, trust_env=url.host not in _LOOPBACK)
        self._has_answered, self._has_failed = False, threading.Event()

    def ask(self, url: str, body: Json | None = None) -> Any:  # noqa: ANN401
        """A POST of the body; or, without one, a GET."""
        response = self._retried(url, body)
        if response.status_code in (401, 403) and self._key and "authorization" not in response.request.headers:
            self._headers = {"authorization": f"Bearer {self._key}"}
            response = self._retried(url, body)
        if response.status_code in (401, 403):
            raise PermissionError(
                f"{self.address} refuses {'the' if self._key else 'a request without a'} key. Set {KEY}."
            )
        if not response.is_success:
            raise RefusedError(f"{url} answers {response.status_code}: {self._without_key(response.text)}")
        try:
            return response.json()
        except ValueError:
            raise RefusedError(f"{url} answers with no JSON: {self._without_key(response.text)}") from None

    def each(self, work: Callable[[Item], Found], items: Sequence[Item], workers: int) -> list[Found]:
        """Each worker takes one stretch of the items, in order."""
        size = -(-len(items) // workers)
        errors: list[Exception] = []

        def stretch(worker: int) -> list[Found]:
            try:
                own = items[worker * size : (worker + 1) * size]
                return [work(item) for item in own if not self._has_failed.is_set()]
            except Exception as error:
                errors.append(error)
                self._has_failed.set()
                return []

        self._has_failed.clear()
        with ThreadPoolExecutor(workers) as pool:
            try:
                stretches = list(pool.map(stretch, range(min(workers, len(items)))))
            except KeyboardInterrupt:
                self._has_failed.set()
                raise
        if errors:
            raise errors[0]
        return [found for each in stretches for found in each]

    def _retried(self, url: str, body: Json | None) -> httpx.Response:
        for tries in range(len(WAITS) + len(_WAITS_FOR_A_RATE_LIMIT) + 1):
            waits, asked = WAITS, ""
            try:
                response = self._client.request(
                    "GET" if body is None else "POST", url, json=body, headers=self._headers
                )
            except httpx.RequestError as error:
                fault = self._without_key(first_line(error) or type(error).__name__)
                if isinstance(error, httpx.ConnectError | httpx.ConnectTimeout) and not self._has_answered:
                    raise ConnectionError(
                        f"Cannot reach {self.address}: {fault}. Start the server, or correct the address."
                    ) from None
            else:
                self._has_answered = True
                if response.status_code != 429 and not response.is_server_error:
                    return response
                fault, asked = (
                    f"{response.status_code}, {self._without_key(response.text)}",
                    response.headers.get("retry-after", ""),
                )
                waits += _WAITS_FOR_A_RATE_LIMIT if response.status_code == 429 else ()
            if tries >= len(waits) or self._has_failed.wait(min(int(asked), 60) if asked.isdecimal() else waits[tries]):
                break
        raise ConnectionError(
            f"{self.address} failed {tries + 1} times ({fault}). "
            "Once it is back, the same command goes on; in Python, that needs out=."
        )

    def _without_key(self, text: str) -> str:
        return shown(text.replace(self._key, "[key]") if self._key else text, 300)
