"""A FlowFile, as a processor reads it."""

import io
from typing import TYPE_CHECKING

from nifiapi.__jvm__ import HashMap
from nifiapi._worker import Worker, WorkerError

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

__all__ = ["AttributeMap", "InputFlowFile"]


class AttributeMap:
    def __init__(self, attributes: dict[str, str], evaluated: dict[str, str]) -> None:
        self._attributes = attributes
        self.evaluated = evaluated
        """The results that the worker sent ahead, by the text of the property."""
        self.current = True
        """Whether the worker is still on this FlowFile."""

    def getAttribute(self, name: str) -> str | None:
        return self._attributes.get(name)

    def getAttributes(self) -> HashMap:
        return HashMap(self._attributes)


class InputFlowFile(AttributeMap):
    def __init__(
        self, attributes: dict[str, str], evaluated: dict[str, str], size: int, content: bytes | None, worker: Worker
    ) -> None:
        super().__init__(attributes, evaluated)
        self._size = size
        self._content = content
        self._worker = worker

    def getSize(self) -> int:
        return self._size

    def getContentsAsBytes(self) -> bytes:
        return self._range(0, self._size)

    def getContentsAsReader(self) -> "ContentReader":
        """Return the content as UTF-8 text, which is fetched as it is read."""
        return ContentReader(io.BufferedReader(_Stream(self), 1 << 20), encoding="utf-8", errors="replace")

    def toString(self) -> str:
        return f"FlowFile[id={self.getAttribute('uuid')}, filename={self.getAttribute('filename')}, size={self._size}]"

    __str__ = toString

    def _range(self, offset: int, size: int) -> bytes:
        if self._content is not None:
            return self._content[offset : offset + size]
        if not self.current:
            raise WorkerError("a FlowFile's content can be read only until transform returns")
        return self._worker.read(offset, size)


class ContentReader(io.TextIOWrapper):
    """A Python text file that also has the methods of Java's BufferedReader."""

    def readLine(self) -> str | None:
        line = self.readline()
        return line.removesuffix("\n") if line else None


class _Stream(io.RawIOBase):
    def __init__(self, flowfile: InputFlowFile) -> None:
        self._flowfile = flowfile
        self._offset = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: "WriteableBuffer") -> int:
        view = memoryview(buffer)
        data = self._flowfile._range(self._offset, len(view))
        view[: len(data)] = data
        self._offset += len(data)
        return len(data)
