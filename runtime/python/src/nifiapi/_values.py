"""The values of properties."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum
from functools import lru_cache

from nifiapi._references import LookupService, ResourceReference, ResourceReferences
from nifiapi._worker import Worker, text
from nifiapi.flowfile import AttributeMap


class TimeUnit(Enum):
    NANOSECONDS = 1
    MICROSECONDS = 10**3
    MILLISECONDS = 10**6
    SECONDS = 10**9
    MINUTES = 60 * 10**9
    HOURS = 3600 * 10**9
    DAYS = 86400 * 10**9


class DataUnit(Enum):
    B = 1
    KB = 1 << 10
    MB = 1 << 20
    GB = 1 << 30
    TB = 1 << 40


@lru_cache(maxsize=256)
def _quantity(worker: Worker, kind: str, value: str) -> int:
    return int(worker.ask(kind, text=value))


@dataclass(slots=True)
class PythonPropertyValue:
    """A property's value. Each conversion gives None for one that is unset."""

    _worker: Worker
    _name: str
    value: str | None
    _expression: bool = False
    _constant: str | None = None
    """What evaluating gives, where that never changes."""
    _active: bool = True

    def __bool__(self) -> bool:
        # For a property whose dependencies do not hold, some versions of NiFi
        # give None and others its value. This passes for either.
        return self._active

    def __repr__(self) -> str:
        return f"<value of {self._name!r}>"

    def getValue(self) -> str | None:
        return self.value

    def isSet(self) -> bool:
        return self.value is not None

    def isExpressionLanguagePresent(self) -> bool:
        return self._expression

    def evaluateAttributeExpressions(
        self, attributeMap: AttributeMap | Mapping[str, object] | None = None
    ) -> "PythonPropertyValue":
        """Evaluate against a FlowFile, a mapping of attributes, or the environment alone."""
        if self.value is None or not self._expression:
            return self
        result = self._constant
        if result is None and isinstance(attributeMap, AttributeMap):
            result = attributeMap.evaluated.get(self.value)
        if result is None:
            result = self._evaluate(attributeMap)
        return PythonPropertyValue(self._worker, self._name, result)

    def _evaluate(self, attributes: AttributeMap | Mapping[str, object] | None) -> str:
        if isinstance(attributes, AttributeMap):
            if attributes.current:
                return str(self._worker.ask("evaluate", text=self.value, current=True))
            attributes = attributes.getAttributes()
        values = {key: text(value) for key, value in (attributes or {}).items()}
        return str(self._worker.ask("evaluate", text=self.value, values=values))

    def asInteger(self) -> int | None:
        return None if self.value is None else int(self.value)

    asLong = asInteger

    def asFloat(self) -> float | None:
        return None if self.value is None else float(self.value)

    asDouble = asFloat

    def asBoolean(self) -> bool | None:
        return None if self.value is None else self.value.strip().lower() == "true"

    def asTimePeriod(self, time_unit: TimeUnit) -> int | None:
        """Return a period such as "5 sec" in whole units."""
        return None if self.value is None else _quantity(self._worker, "duration", self.value) // time_unit.value

    def asDataSize(self, data_unit: DataUnit) -> float | None:
        return None if self.value is None else _quantity(self._worker, "size", self.value) / data_unit.value

    def asResources(self) -> ResourceReferences:
        found = [] if self.value is None else self._worker.ask("resources", property=self._name, text=self.value)
        return ResourceReferences(ResourceReference(kind, value) for kind, value in found)

    def asResource(self) -> ResourceReference | None:
        return next(iter(self.asResources()), None)

    def asControllerService(self) -> LookupService | None:
        return None if self.value is None else LookupService(self._worker, self._name)
