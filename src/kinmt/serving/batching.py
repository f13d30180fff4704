"""One thread that translates for all requests, and joins those that wait together."""

import threading
from collections import deque
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from typing import Any, NamedTuple

MAX_WAITING_CHARACTERS, MAX_WAITING_REQUESTS = 1_000_000, 1_000
# So that no request waits long behind one batch.
_BATCH_CHARACTERS = 20_000
Work = Callable[[list[str]], list[Any]]


class Busy(Exception):
    pass


class _Request(NamedTuple):
    key: Hashable
    work: Work
    lines: list[str]
    answer: Future[list[Any]]

    @property
    def size(self) -> int:
        return sum(map(len, self.lines))


class Batcher:
    def __init__(self) -> None:
        self._waiting: deque[_Request] = deque()
        self._changed = threading.Condition()
        threading.Thread(target=self._run, daemon=True).start()

    def submit(
        self, key: Hashable, work: Work, lines: list[str], is_under_way: bool = False
    ) -> Future[list[Any]]:
        """One `key` always has the same `work`. The rest of a request that `is_under_way` is not refused."""
        request = _Request(key, work, lines, Future())
        with self._changed:
            size = sum(other.size for other in self._waiting)
            if not is_under_way and (
                size > MAX_WAITING_CHARACTERS or len(self._waiting) >= MAX_WAITING_REQUESTS
            ):
                raise Busy
            self._waiting.append(request)
            self._changed.notify()
        return request.answer

    def _next_batch(self) -> list[_Request]:
        with self._changed:
            self._changed.wait_for(lambda: self._waiting)
            key, size, batch, rest = self._waiting[0].key, 0, [], deque[_Request]()
            for request in self._waiting:
                if request.key != key or size >= _BATCH_CHARACTERS:
                    rest.append(request)
                elif request.answer.set_running_or_notify_cancel():
                    size += request.size
                    batch.append(request)
            self._waiting = rest
        return batch

    def _run(self) -> None:
        while True:
            if batch := self._next_batch():
                self._answer(batch)

    def _answer(self, batch: list[_Request]) -> None:
        try:
            results = iter(batch[0].work([line for request in batch for line in request.lines]))
        except Exception as error:
            # One request's fault must not fail the others.
            for request in batch if batch[1:] else ():
                self._answer([request])
            if not batch[1:]:
                batch[0].answer.set_exception(error)
            return
        for request in batch:
            request.answer.set_result([next(results) for _ in request.lines])
