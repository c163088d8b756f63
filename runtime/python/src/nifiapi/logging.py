"""The logger that each processor is given."""

import logging
import sys
from enum import IntEnum


class LogLevel(IntEnum):
    TRACE = 5
    DEBUG = logging.DEBUG
    INFO = logging.INFO
    WARN = logging.WARNING
    ERROR = logging.ERROR


class Logger:
    """NiFi's component log. Arguments fill the {} in a message, and a last one may be an exception."""

    def __init__(self, name: str) -> None:
        self._logger = logging.getLogger(name)

    def log(self, level: LogLevel, message: object, *args: object) -> None:
        if not self._logger.isEnabledFor(level):
            return
        first, *parts = str(message).split("{}", len(args))
        filled = first + "".join(f"{arg}{part}" for arg, part in zip(args, parts, strict=False))
        cause = args[-1] if len(args) > len(parts) else None
        self._logger.log(level, filled, exc_info=cause if isinstance(cause, BaseException) else None)

    def trace(self, message: object, *args: object) -> None:
        self.log(LogLevel.TRACE, message, *args)

    def debug(self, message: object, *args: object) -> None:
        self.log(LogLevel.DEBUG, message, *args)

    def info(self, message: object, *args: object) -> None:
        self.log(LogLevel.INFO, message, *args)

    def warn(self, message: object, *args: object) -> None:
        self.log(LogLevel.WARN, message, *args)

    warning = warn

    def error(self, message: object, *args: object) -> None:
        self.log(LogLevel.ERROR, message, *args)

    def exception(self, message: object, *args: object) -> None:
        """Log an error with the exception that is being handled."""
        self.log(LogLevel.ERROR, message, *args, sys.exc_info()[1])

    def isTraceEnabled(self) -> bool:
        return self._logger.isEnabledFor(LogLevel.TRACE)

    def isDebugEnabled(self) -> bool:
        return self._logger.isEnabledFor(LogLevel.DEBUG)

    def isInfoEnabled(self) -> bool:
        return self._logger.isEnabledFor(LogLevel.INFO)

    def isWarnEnabled(self) -> bool:
        return self._logger.isEnabledFor(LogLevel.WARN)

    def isErrorEnabled(self) -> bool:
        return self._logger.isEnabledFor(LogLevel.ERROR)
