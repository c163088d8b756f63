"""Log records and exceptions, in the form that the worker shows them."""

import json
import logging
import os
import sys
import traceback

from millrace_host.channel import Header

_OWN_CODE = os.path.dirname(os.path.dirname(__file__)) + os.sep
_MAX_MESSAGE = 16_000


class ProcessorError(Exception):
    """A mistake whose message says all, with no traceback."""


class Unavailable(ProcessorError):
    """Something that this machine lacks, and that a worker may have."""


class LogHandler(logging.Handler):
    """Writes records among the printed lines, marked by a record separator."""

    def emit(self, record: logging.LogRecord) -> None:
        try:
            entry = {"level": record.levelno, "message": self.format(record)[:_MAX_MESSAGE]}
            sys.stderr.write(f"\x1e{json.dumps(entry, ensure_ascii=False)}\n")
        except Exception:
            self.handleError(record)


def failure(error: BaseException, root: str) -> Header:
    """Describe an exception by its place in the processor's code, which lies under root."""
    if isinstance(error, ProcessorError):
        return {"error": str(error), "unavailable": isinstance(error, Unavailable)}
    root = os.path.join(root, "")
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [frame for frame in report.stack if not frame.filename.startswith((_OWN_CODE, "<frozen"))]
    places = [(frame.filename, frame.lineno) for frame in report.stack if frame.filename.startswith(root)]
    what = f"{type(error).__name__}: {error}".removesuffix(": ")
    if isinstance(error, SyntaxError) and error.filename and os.path.isfile(error.filename):
        places.append((error.filename, error.lineno))
        what = f"{type(error).__name__}: {error.msg}"
    if places:
        file, line = places[-1]
        what = f"{file.removeprefix(root)}, line {line}: {what}"
    missing = isinstance(error, ModuleNotFoundError) and not (error.name or "").startswith(("nifiapi", "py4j"))
    return {
        "error": what,
        "traceback": "".join(report.format()).replace(root, "")[-_MAX_MESSAGE:],
        "missingModule": missing,
        "unavailable": missing,
        "outage": _is_outage(error),
    }


def _is_outage(error: BaseException | None) -> bool:
    """Return whether an exception, or one that led to it, says that a server is out of reach."""
    # Clients wrap the socket's error in their own. A chain may be circular.
    for _ in range(20):
        if error is None or isinstance(error, ConnectionError | TimeoutError) or type(error).__name__ == "gaierror":
            return error is not None
        error = error.__cause__ or error.__context__
    return False
