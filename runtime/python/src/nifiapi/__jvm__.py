"""Stand-ins for the few Java classes that processors reach through the jvm argument."""

from collections.abc import Iterable
from typing import Any, Generic, NoReturn, TypeVar

T = TypeVar("T")


class Optional(Generic[T]):
    def __init__(self, value: T | None) -> None:
        self._value = value

    def isPresent(self) -> bool:
        return self._value is not None

    def isEmpty(self) -> bool:
        return self._value is None

    def get(self) -> T:
        if self._value is None:
            raise LookupError("No value present")
        return self._value

    orElseThrow = get

    def orElse(self, other: T) -> T:
        return other if self._value is None else self._value


class ArrayList(list[Any]):
    def add(self, value: object) -> bool:
        self.append(value)
        return True

    def addAll(self, values: Iterable[object]) -> None:
        self.extend(values)

    def get(self, index: int) -> Any:
        return self[index]

    def contains(self, value: object) -> bool:
        return value in self

    def size(self) -> int:
        return len(self)

    def isEmpty(self) -> bool:
        return not self


class HashSet(set[Any]):
    def contains(self, value: object) -> bool:
        return value in self

    def size(self) -> int:
        return len(self)

    def isEmpty(self) -> bool:
        return not self


class MapEntry(tuple[Any, Any]):
    def getKey(self) -> Any:
        return self[0]

    def getValue(self) -> Any:
        return self[1]


class HashMap(dict[Any, Any]):
    def __missing__(self, key: object) -> None:
        # A Java map gives null for a key that it lacks, even when indexed from Python.
        return None

    def put(self, key: object, value: object) -> Any:
        previous, self[key] = self.get(key), value
        return previous

    def putAll(self, other: dict[Any, Any]) -> None:
        self.update(other)

    def remove(self, key: object) -> Any:
        return self.pop(key, None)

    def getOrDefault(self, key: object, default: object) -> Any:
        return self.get(key, default)

    def containsKey(self, key: object) -> bool:
        return key in self

    def keySet(self) -> HashSet:
        return HashSet(self)

    def entrySet(self) -> ArrayList:
        return ArrayList(map(MapEntry, self.items()))

    def size(self) -> int:
        return len(self)

    def isEmpty(self) -> bool:
        return not self


_CLASSES: dict[str, type] = {
    "jvm.java.util.ArrayList": ArrayList,
    "jvm.java.util.HashMap": HashMap,
    "jvm.java.util.LinkedHashMap": HashMap,
    "jvm.java.util.HashSet": HashSet,
}


class JavaPackage:
    """A dotted Java name. Any may be mentioned, and only those in _CLASSES used."""

    def __init__(self, path: str) -> None:
        self._path = path

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        path = f"{self._path}.{name}"
        return _CLASSES.get(path) or JavaPackage(path)

    def __call__(self, *args: object) -> NoReturn:
        raise NotImplementedError(f"{self._path} needs a JVM, which Millrace does not have; use Python's own library")


class JvmHolder:
    jvm: Any = JavaPackage("jvm")
    gateway: Any = JavaPackage("gateway")
    java_gateway: Any = JavaPackage("java_gateway")
