"""The pipes to the worker."""

import json
import os
import struct
import sys
import threading
from collections.abc import Iterator
from typing import Any

from nifiapi._worker import WorkerError

Header = dict[str, Any]
Body = str | bytes | bytearray | memoryview

_SIZES = struct.Struct("<IQ")
encode = json.JSONEncoder(separators=(",", ":"), allow_nan=False).encode


def _pieces(body: Body) -> Iterator[bytes | bytearray | memoryview]:
    """Yield a body as bytes, text a little at a time."""
    if not isinstance(body, str):
        yield body
        return
    step = 1 << 18
    for start in range(0, len(body), step):
        yield body[start : start + step].encode()


class Channel:
    """Takes over standard input and output, so that the processor's own use of them is harmless."""

    def __init__(self) -> None:
        self._in = os.fdopen(os.dup(0), "rb", 1 << 16)
        self._out = os.fdopen(os.dup(1), "wb", 1 << 16)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        sys.stdout = sys.stderr
        # A processor's threads may ask too, but only while the worker is listening.
        self._lock = threading.Lock()
        self._listening = False

    def receive(self) -> tuple[Header, bytes]:
        """Return the next request. Raise EOFError if the worker has gone."""
        frame = self._read()
        self._listening = True
        return frame

    def reply(self, header: Header, body: Body = b"", *, last: bool = True) -> None:
        with self._lock:
            self._write(header, body)
            self._listening = not last

    def ask(self, question: str, **details: object) -> Any:
        return self._exchange({"ask": question, **details})[0].get("answer")

    def read(self, offset: int, size: int) -> bytes:
        return self._exchange({"ask": "read", "offset": offset, "size": size})[1]

    def _exchange(self, question: Header) -> tuple[Header, bytes]:
        with self._lock:
            if not self._listening:
                raise WorkerError("this works only while the worker is calling one of the processor's methods")
            self._write(question, b"")
            header, body = self._read()
        if "error" in header:
            raise WorkerError(header["error"])
        return header, body

    def _read(self) -> tuple[Header, bytes]:
        header_size, body_size = _SIZES.unpack(self._exactly(_SIZES.size))
        header = json.loads(self._exactly(header_size))
        try:
            return header, self._exactly(body_size)
        except MemoryError:
            # The rest of the frame is still in the pipe, so nothing more can be read.
            print(f"There is no memory for {body_size} bytes of content", flush=True)
            os._exit(1)

    def _exactly(self, size: int) -> bytes:
        data = self._in.read(size)
        if len(data) < size:
            raise EOFError
        return data

    def _write(self, header: Header, body: Body) -> None:
        encoded = encode(header).encode()
        # Text that cannot be encoded raises here, before any of the frame is out.
        size = len(body) if not isinstance(body, str) or body.isascii() else sum(map(len, _pieces(body)))
        self._out.write(_SIZES.pack(len(encoded), size) + encoded)
        self._out.writelines(_pieces(body))
        self._out.flush()
