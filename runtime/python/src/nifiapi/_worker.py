"""What this package needs of the process that hosts it."""

from collections.abc import Hashable
from typing import Any, Protocol


class WorkerError(RuntimeError):
    """The worker could not do what was asked."""


class Worker(Hashable, Protocol):
    def ask(self, question: str, **details: object) -> Any:
        """Return the worker's answer, or raise WorkerError."""

    def read(self, offset: int, size: int) -> bytes:
        """Return a range of the content of the FlowFile in progress."""


def text(value: object) -> str:
    """Spell a value as NiFi's properties and attributes do."""
    return str(value).lower() if isinstance(value, bool) else str(value)
