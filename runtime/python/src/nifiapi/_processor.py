"""What the three kinds of processor, and their results, have in common."""

from collections.abc import Mapping
from typing import Any

from nifiapi.__jvm__ import ArrayList, HashMap
from nifiapi.logging import Logger
from nifiapi.properties import ProcessContext
from nifiapi.relationship import Relationship


class Processor:
    """A subclass may also define getPropertyDescriptors(), getDynamicPropertyDescriptor(name),
    getRelationships(), customValidate(context), onScheduled(context) and onStopped(context).
    """

    # The host sets these, whether or not a subclass calls __init__.
    identifier: str
    logger: Logger
    process_context: ProcessContext

    arrayList = ArrayList

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        pass


class Result:
    def __init__(
        self,
        relationship: str | Relationship,
        attributes: Mapping[str, object] | None = None,
        contents: bytes | bytearray | str | None = None,
    ) -> None:
        self.relationship = relationship
        self.attributes = attributes
        self.given = contents
        """The contents as they were given. Text stays text, which the host sends without a second copy."""

    @property
    def contents(self) -> bytes | bytearray | None:
        return self.given.encode() if isinstance(self.given, str) else self.given

    @contents.setter
    def contents(self, contents: bytes | bytearray | str | None) -> None:
        self.given = contents

    def getRelationship(self) -> str | Relationship:
        return self.relationship

    def getAttributes(self) -> HashMap | None:
        return None if self.attributes is None else HashMap(self.attributes)

    def getContents(self) -> bytes | bytearray | None:
        return self.contents
