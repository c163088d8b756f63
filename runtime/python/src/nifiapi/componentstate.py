"""A processor's lasting state. Changes commit together with the FlowFiles in progress."""

import json
import zlib
from collections.abc import Mapping
from enum import Enum
from typing import Any

from nifiapi._worker import Worker, WorkerError, text

__all__ = ["Scope", "StateException", "StateManager", "StateMap"]


class Scope(Enum):
    CLUSTER = 1
    LOCAL = 2


class StateException(Exception):
    """State could not be read or written."""


class StateMap:
    """State as it was at one moment."""

    def __init__(self, values: dict[str, str]) -> None:
        self._values = values

    def getStateVersion(self) -> int | None:
        """Return a number that changes with the state, or None if there is no state."""
        return zlib.crc32(json.dumps(self._values, sort_keys=True).encode()) if self._values else None

    def get(self, key: str) -> str | None:
        return self._values.get(key)

    def toMap(self) -> dict[str, str]:
        return dict(self._values)


class StateManager:
    def __init__(self, worker: Worker) -> None:
        self._worker = worker

    def getState(self, scope: Scope) -> StateMap:
        return StateMap(self._ask("getState", scope))

    def setState(self, state: Mapping[str, object], scope: Scope) -> None:
        self._ask("setState", scope, values=_texts(state))

    def replace(self, oldValue: StateMap, newValue: Mapping[str, object], scope: Scope) -> bool:
        """Set the state if it is still oldValue, and return whether it was."""
        return bool(self._ask("setState", scope, values=_texts(newValue), expected=oldValue.toMap()))

    def clear(self, scope: Scope) -> None:
        self.setState({}, scope)

    def _ask(self, question: str, scope: Scope, **details: object) -> Any:
        try:
            return self._worker.ask(question, local=scope == Scope.LOCAL, **details)
        except WorkerError as error:
            raise StateException(str(error)) from error


def _texts(state: Mapping[str, object]) -> dict[str, str]:
    return {text(key): text(value) for key, value in state.items() if value is not None}
