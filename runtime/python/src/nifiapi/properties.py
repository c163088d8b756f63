"""Declaring a processor's properties, and reading their values."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

from nifiapi._values import DataUnit, PythonPropertyValue, TimeUnit
from nifiapi._worker import Worker, WorkerError
from nifiapi.componentstate import StateManager
from nifiapi.flowfile import AttributeMap

__all__ = [
    "DataUnit",
    "ExpressionLanguageScope",
    "ProcessContext",
    "PropertyContext",
    "PropertyDependency",
    "PropertyDescriptor",
    "PythonPropertyValue",
    "ResourceDefinition",
    "StandardValidators",
    "StateManager",
    "TimeUnit",
    "ValidationContext",
    "ValidationResult",
]


class ExpressionLanguageScope(str, Enum):
    """What a property's expressions may refer to. Each equals its name, which NiFi gives in places."""

    NONE = "NONE"
    ENVIRONMENT = "ENVIRONMENT"
    FLOWFILE_ATTRIBUTES = "FLOWFILE_ATTRIBUTES"


class StandardValidators(Enum):
    """The worker's validators, by name."""

    ALWAYS_VALID = auto()
    BOOLEAN_VALIDATOR = auto()
    DATA_SIZE_VALIDATOR = auto()
    FILE_EXISTS_VALIDATOR = auto()
    HOSTNAME_PORT_LIST_VALIDATOR = auto()
    INTEGER_VALIDATOR = auto()
    LONG_VALIDATOR = auto()
    NON_BLANK_VALIDATOR = auto()
    NON_EMPTY_EL_VALIDATOR = auto()
    NON_EMPTY_VALIDATOR = auto()
    NON_NEGATIVE_INTEGER_VALIDATOR = auto()
    NUMBER_VALIDATOR = auto()
    PORT_VALIDATOR = auto()
    POSITIVE_INTEGER_VALIDATOR = auto()
    POSITIVE_LONG_VALIDATOR = auto()
    REGULAR_EXPRESSION_VALIDATOR = auto()
    REGULAR_EXPRESSION_WITH_EL_VALIDATOR = auto()
    TIME_PERIOD_VALIDATOR = auto()
    URI_VALIDATOR = auto()
    URL_VALIDATOR = auto()


class PropertyDependency:
    """Holds when another property has one of some values or, if none are given, any value."""

    def __init__(self, property_descriptor: "PropertyDescriptor", *dependent_values: object) -> None:
        self.property_descriptor = property_descriptor
        self.dependent_values = dependent_values


@dataclass
class ResourceDefinition:
    allow_multiple: bool = False
    allow_file: bool = True
    allow_url: bool = False
    allow_directory: bool = False
    allow_text: bool = False


def _alias(name: str) -> Any:
    return property(lambda self: getattr(self, name), lambda self, value: setattr(self, name, value))


@dataclass(eq=False)
class PropertyDescriptor:
    """One setting of a processor. Two with the same name are equal."""

    name: str
    description: str = ""
    required: bool = False
    sensitive: bool = False
    display_name: str | None = None
    default_value: object = None
    allowable_values: Iterable[object] | None = None
    dependencies: Iterable[PropertyDependency] | None = None
    expression_language_scope: ExpressionLanguageScope = ExpressionLanguageScope.NONE
    dynamic: bool = False
    validators: Iterable[StandardValidators] | None = None
    resource_definition: ResourceDefinition | None = None
    controller_service_definition: str | None = None

    # NiFi's attributes are not spelt as its parameters are.
    displayName = _alias("display_name")
    defaultValue = _alias("default_value")
    allowableValues = _alias("allowable_values")
    expressionLanguageScope = _alias("expression_language_scope")
    resourceDefinition = _alias("resource_definition")
    controllerServiceDefinition = _alias("controller_service_definition")

    def __post_init__(self) -> None:
        self.display_name = self.display_name or self.name
        self.validators = self.validators or [StandardValidators.ALWAYS_VALID]
        self._value: PythonPropertyValue | None = None

    def __eq__(self, other: object) -> bool:
        return isinstance(other, PropertyDescriptor) and other.name == self.name

    def __hash__(self) -> int:
        return hash(self.name)

    def evaluateAttributeExpressions(self, attributeMap: AttributeMap | None = None) -> PythonPropertyValue:
        """Evaluate the value that the flow gives this property."""
        if self._value is None:
            raise WorkerError(f"{self.name!r} has no value yet; take the descriptor from context.getProperties()")
        return self._value.evaluateAttributeExpressions(attributeMap)


@dataclass
class ValidationResult:
    subject: str = ""
    explanation: str = ""
    valid: bool = False
    input: str | None = None


class PropertyContext:
    def __init__(self, worker: Worker, name: str, values: dict[PropertyDescriptor, PythonPropertyValue]) -> None:
        self._worker = worker
        self.name = name
        self.property_values = {descriptor.name: value for descriptor, value in values.items()}
        self.descriptor_value_map = {descriptor: value.value for descriptor, value in values.items() if value}
        for descriptor, value in values.items():
            descriptor._value = value

    def getProperty(self, descriptor: PropertyDescriptor | str) -> PythonPropertyValue | Any:
        """Return a property's value, or None if the processor has no such property."""
        return self.property_values.get(descriptor if isinstance(descriptor, str) else descriptor.name)

    def getProperties(self) -> dict[PropertyDescriptor, str | None]:
        """Return the text of each property whose dependencies hold, dynamic ones included."""
        return self.descriptor_value_map

    def newPropertyValue(self, value: str | None) -> PythonPropertyValue:
        """Return a value whose expressions can be evaluated."""
        return PythonPropertyValue(self._worker, "", value, value is not None and "${" in value)


class ValidationContext(PropertyContext):
    """What customValidate is given."""


class ProcessContext(PropertyContext):
    def getName(self) -> str:
        return self.name

    def getStateManager(self) -> StateManager:
        return StateManager(self._worker)

    def yield_resources(self) -> None:
        """Rest the processor for its yield period."""
        self._worker.ask("yield")
