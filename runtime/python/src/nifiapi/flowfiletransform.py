"""Processors that turn one FlowFile into one."""

from abc import ABC, abstractmethod

from nifiapi._processor import Processor, Result
from nifiapi.flowfile import InputFlowFile
from nifiapi.properties import ExpressionLanguageScope, ProcessContext, PropertyDescriptor, StandardValidators

# Published examples import the names of nifiapi.properties from here too.
__all__ = [
    "ExpressionLanguageScope",
    "FlowFileTransform",
    "FlowFileTransformResult",
    "ProcessContext",
    "PropertyDescriptor",
    "StandardValidators",
]


class FlowFileTransformResult(Result):
    """Where a FlowFile goes, the attributes to add, and its new contents unless those are None."""


class FlowFileTransform(Processor, ABC):
    @abstractmethod
    def transform(self, context: ProcessContext, flowFile: InputFlowFile, /) -> FlowFileTransformResult:
        """Handle one FlowFile. An exception sends it to failure."""
