"""Processors that make FlowFiles."""

from abc import ABC, abstractmethod

from nifiapi._processor import Processor, Result
from nifiapi.properties import ProcessContext

__all__ = ["FlowFileSource", "FlowFileSourceResult", "ProcessContext"]


class FlowFileSourceResult(Result):
    """A new FlowFile, and where it goes."""


class FlowFileSource(Processor, ABC):
    @abstractmethod
    def create(self, context: ProcessContext, /) -> FlowFileSourceResult | None:
        """Return one FlowFile, or None if there is nothing just now."""
