"""Answering the worker's requests."""

import inspect
import json
import logging
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from millrace_host import describing, loading
from millrace_host.channel import Body, Channel, Header, encode
from millrace_host.reporting import LogHandler, ProcessorError, Unavailable, failure
from nifiapi.__jvm__ import JvmHolder
from nifiapi._processor import Processor, Result
from nifiapi._worker import text
from nifiapi.flowfile import AttributeMap, InputFlowFile
from nifiapi.logging import Logger
from nifiapi.properties import (
    ProcessContext,
    PropertyContext,
    PropertyDescriptor,
    PythonPropertyValue,
    ValidationContext,
)
from nifiapi.recordtransform import RecordField, RecordSchema, RecordTransformResult
from nifiapi.relationship import Relationship

Reply = tuple[Header, Body]
Context = TypeVar("Context", bound=PropertyContext)


class Host:
    """One processor. Each request names one of its public methods."""

    _processor: Any
    _descriptors: list[PropertyDescriptor]
    _context: ProcessContext

    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._root = Path()
        self._refused: Unavailable | None = None

    def serve(self) -> None:
        """Answer until the worker closes the pipe."""
        while True:
            try:
                request, body = self._channel.receive()
            except EOFError:
                return
            if request["op"] == "transform":
                self._transform_batch(request["files"], body)
            else:
                self._answer(True, getattr(self, request["op"]), request, body)

    def _answer(self, last: bool, handle: Callable[..., Reply], *args: object) -> None:
        try:
            self._channel.reply(*handle(*args), last=last)
        except (Exception, SystemExit) as error:
            self._channel.reply(failure(self._refused or error, str(self._root)), last=last)

    def load(self, request: Header, _: bytes) -> Reply:
        logging.basicConfig(level=request["logLevel"], format="%(message)s", handlers=[LogHandler()])
        if request["offline"]:
            sys.addaudithook(self._refuse_network)
        path = Path(request["path"]).absolute()
        self._root = path if path.is_dir() else path.parent
        cls = loading.load(path, request["class"], Path(request["packages"]) if request["packages"] else None)

        logger = Processor.logger = Logger(cls.__name__)
        Processor.identifier = request["id"]
        try:
            inspect.signature(cls).bind(jvm=None)
            arguments = {"jvm": JvmHolder.jvm}
        except TypeError:
            arguments = {}
        self._processor = processor = cls(**arguments)
        processor.logger, processor.identifier = logger, request["id"]
        self._descriptors = describing.descriptors(processor, request["keys"] or [])
        return {"class": describing.describe(processor, self._descriptors, probe=request["probe"])}, b""

    def _refuse_network(self, event: str, _: tuple[object, ...]) -> None:
        if event in ("socket.connect", "socket.getaddrinfo", "socket.gethostbyname", "socket.sendto", "socket.sendmsg"):
            # Remembered, because libraries wrap the exception in their own.
            self._refused = Unavailable("the code opens a connection, which validation does not allow")
            raise self._refused

    def validate(self, request: Header, _: bytes) -> Reply:
        results = describing.call(self._processor, "customValidate", self._new_context(ValidationContext, request))
        if self._refused:
            raise self._refused
        problems = [
            {"subject": str(r.subject), "explanation": str(r.explanation)} for r in results or () if not r.valid
        ]
        return {"problems": problems}, b""

    def schedule(self, request: Header, _: bytes) -> Reply:
        self._context = self._processor.process_context = self._new_context(ProcessContext, request)
        describing.call(self._processor, "onScheduled", self._context)
        return {}, b""

    def stop(self, _request: Header, _: bytes) -> Reply:
        describing.call(self._processor, "onStopped", self._context)
        return {}, b""

    def _new_context(self, kind: type[Context], request: Header) -> Context:
        values = {}
        for descriptor in self._descriptors:
            setting = request["settings"][descriptor.name]
            value = setting.get("text", "" if descriptor.default_value == "" else None)
            values[descriptor] = PythonPropertyValue(
                self._channel, descriptor.name, value, setting["expression"], setting.get("constant"), setting["active"]
            )
        return kind(self._channel, request["name"], values)

    def create(self, _request: Header, _: bytes) -> Reply:
        result = self._processor.create(self._context)
        return ({}, b"") if result is None else _reply(result, "create")

    def _transform_batch(self, files: list[Header], contents: bytes) -> None:
        # Each reply leaves at once, so that the worker knows which FlowFile a crash was on.
        offset = 0
        for file in files:
            content = None
            if file["inline"]:
                content = contents[offset : offset + file["size"]]
                offset += file["size"]
            flowfile = InputFlowFile(file["attributes"], file["evaluated"] or {}, file["size"], content, self._channel)
            self._answer(file is files[-1], self._transform, flowfile)
            flowfile.current = False

    def _transform(self, flowfile: InputFlowFile) -> Reply:
        return _reply(self._processor.transform(self._context, flowfile), "transform")

    def records(self, request: Header, body: bytes) -> Reply:
        """Transform an array of records into a line of JSON each, and an index into the routes."""
        file = request["file"]
        attributes = AttributeMap(file["attributes"], file["evaluated"] or {})
        schema = RecordSchema(tuple(RecordField(*field) for field in request["fields"]))
        routes: dict[tuple[str, tuple[tuple[str, str], ...], bool], int] = {}
        taken, lines = [], []
        try:
            for record in json.loads(body):
                result = self._processor.transform(self._context, record, schema, attributes)
                if not isinstance(result, RecordTransformResult):
                    raise ProcessorError(f"transform returned {type(result).__name__}, not a RecordTransformResult")
                if result.record is None:
                    continue
                if not isinstance(result.record, dict):
                    raise ProcessorError(f"transform returned a {type(result.record).__name__} as a record, not a dict")
                entries = (result.partition or {}).items()
                partition = tuple(sorted((text(key), "null" if v is None else text(v)) for key, v in entries))
                route = (_name(result.relationship), partition, result.schema is not None)
                taken.append(routes.setdefault(route, len(routes)))
                lines.append(encode(result.record))
        finally:
            attributes.current = False
        described = [{"relationship": name, "partition": dict(p), "keepsSchema": keeps} for name, p, keeps in routes]
        return {"routes": described, "taken": taken}, "\n".join(lines).encode()


def _name(relationship: str | Relationship) -> str:
    return relationship.name if isinstance(relationship, Relationship) else str(relationship)


def _reply(result: object, method: str) -> Reply:
    if not isinstance(result, Result):
        raise ProcessorError(f"{method} returned {type(result).__name__}, not a result object")
    header: Header = {"relationship": _name(result.relationship), "made": True}
    if result.attributes:
        header["attributes"] = _texts(result.attributes)
    contents: object = result.given
    if contents is None:
        return header, b""
    header["hasContent"] = True
    if not isinstance(contents, str | bytes | bytearray | memoryview):
        raise ProcessorError(f"{method} returned a {type(contents).__name__} as contents, not bytes or str")
    return header, memoryview(contents).cast("B") if isinstance(contents, memoryview) else contents


def _texts(attributes: Mapping[str, object]) -> dict[str, str]:
    return {str(key): v if type(v) is str else text(v) for key, v in attributes.items() if v is not None}
