"""Processors that handle one record at a time, between a Record Reader and a Record Writer."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from nifiapi.__jvm__ import ArrayList, Optional
from nifiapi._processor import Processor
from nifiapi.flowfile import AttributeMap
from nifiapi.properties import ProcessContext
from nifiapi.relationship import Relationship

__all__ = ["ProcessContext", "RecordField", "RecordSchema", "RecordTransform", "RecordTransformResult"]


@dataclass(frozen=True)
class RecordField:
    name: str
    data_type: str

    def getFieldName(self) -> str:
        return self.name

    def getDataType(self) -> str:
        return self.data_type


@dataclass(frozen=True)
class RecordSchema:
    """The reader's schema. A result that returns it is written with it."""

    fields: tuple[RecordField, ...]

    def getFields(self) -> ArrayList:
        return ArrayList(self.fields)

    def getFieldNames(self) -> ArrayList:
        return ArrayList(field.name for field in self.fields)

    def getFieldCount(self) -> int:
        return len(self.fields)

    def getField(self, name: str) -> Optional[RecordField]:
        return Optional(next((field for field in self.fields if field.name == name), None))


@dataclass
class RecordTransformResult:
    record: Mapping[str, Any] | None = None
    """None drops the record."""
    schema: RecordSchema | None = None
    """None has the schema inferred."""
    relationship: str | Relationship = "success"
    partition: Mapping[str, object] | None = None
    """Records with equal partitions share a FlowFile, which has the entries as attributes."""

    def getRecord(self) -> Mapping[str, Any] | None:
        return self.record

    def getSchema(self) -> RecordSchema | None:
        return self.schema

    def getRelationship(self) -> str | Relationship:
        return self.relationship

    def getPartition(self) -> Mapping[str, object] | None:
        return self.partition


class RecordTransform(Processor, ABC):
    @abstractmethod
    def transform(
        self, context: ProcessContext, record: dict[str, Any], schema: RecordSchema, attributemap: AttributeMap, /
    ) -> RecordTransformResult:
        """Handle one record. An exception sends the whole FlowFile to failure."""
