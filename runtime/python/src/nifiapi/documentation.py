"""Annotations for NiFi's documentation pages. They do not affect a processor."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

T = TypeVar("T")


@dataclass
class ProcessorConfiguration:
    processor_type: str
    configuration: str

    def getProcessorType(self) -> str:
        return self.processor_type

    def getConfiguration(self) -> str:
        return self.configuration


def use_case(
    description: str, configuration: str | None = None, notes: str | None = None, keywords: list[str] | None = None
) -> Callable[[T], T]:
    """Describe one way to use the decorated processor."""
    return lambda processor: processor


def multi_processor_use_case(
    description: str,
    configurations: list[ProcessorConfiguration],
    notes: str | None = None,
    keywords: list[str] | None = None,
) -> Callable[[T], T]:
    """Describe one way to use the decorated processor together with others."""
    return lambda processor: processor
