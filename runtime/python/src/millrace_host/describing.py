"""What a processor declares, in the form from which the worker makes its definition."""

import copy
import dataclasses
import inspect
from typing import Any

from millrace_host.channel import Header
from millrace_host.reporting import ProcessorError
from nifiapi._processor import Processor
from nifiapi._worker import text
from nifiapi.flowfilesource import FlowFileSource
from nifiapi.properties import ExpressionLanguageScope, PropertyDescriptor, StandardValidators
from nifiapi.recordtransform import RecordTransform
from nifiapi.relationship import Relationship


def call(processor: Processor, method: str, *args: object, otherwise: object = None) -> Any:
    """Call a method that a processor need not have."""
    return getattr(processor, method)(*args) if defines(processor, method) else otherwise


def defines(processor: Processor, method: str) -> bool:
    return callable(getattr(processor, method, None))


def descriptors(processor: Processor, keys: list[str]) -> list[PropertyDescriptor]:
    """Return the declared properties, then a dynamic one for each other key that the processor accepts."""
    found = list(call(processor, "getPropertyDescriptors") or ())
    for descriptor in found:
        if not isinstance(descriptor, PropertyDescriptor):
            raise ProcessorError(f"getPropertyDescriptors returned {descriptor!r}, which is not a PropertyDescriptor")
    taken = {name for descriptor in found for name in (descriptor.name, descriptor.display_name)}
    if isinstance(processor, RecordTransform):
        taken |= {"Record Reader", "Record Writer"}
    for key in sorted(keys):
        if key not in taken and (dynamic := _dynamic(processor, key)):
            found.append(dynamic)
    return list(dict.fromkeys(found))


def _dynamic(processor: Processor, key: str) -> PropertyDescriptor | None:
    # A processor may return one object for every key.
    descriptor: PropertyDescriptor | None = copy.copy(call(processor, "getDynamicPropertyDescriptor", key))
    if descriptor:
        descriptor.name = descriptor.display_name = key
        descriptor.dynamic, descriptor.default_value = True, None
    return descriptor


def describe(processor: Processor, properties: list[PropertyDescriptor], *, probe: bool) -> Header:
    """Describe a processor. With probe, also say what its dynamic properties are like in general."""
    source = isinstance(processor, FlowFileSource)
    details = getattr(processor, "ProcessorDetails", None)
    success = [Relationship("success", "What the processor returns.")]
    relationships = [*call(processor, "getRelationships", otherwise=success), *(success if source else ())]
    dynamic = _dynamic(processor, "a name of your choice") if probe else None
    return {
        "name": type(processor).__name__,
        "kind": "source" if source else "records" if isinstance(processor, RecordTransform) else "transform",
        "summary": _prose(getattr(details, "description", None) or type(processor).__doc__),
        "properties": [_property(descriptor) for descriptor in properties],
        "dynamic": dynamic and _property(dynamic),
        "relationships": [
            {"name": r.name, "description": _prose(r.description), "optional": bool(r.auto_terminated)}
            for r in relationships
        ],
        "validates": defines(processor, "customValidate"),
    }


def _property(descriptor: PropertyDescriptor) -> Header:
    validators = list(descriptor.validators or ())
    if not all(isinstance(validator, StandardValidators) for validator in validators):
        raise ProcessorError(
            f"the property {descriptor.name!r} has a validator that is not one of StandardValidators; "
            "check its value in customValidate instead"
        )
    return {
        "name": descriptor.name,
        "displayName": descriptor.display_name,
        "description": _prose(descriptor.description),
        # An empty default meets the requirement, and the worker takes it for none.
        "required": bool(descriptor.required) and descriptor.default_value != "",
        "sensitive": bool(descriptor.sensitive),
        "default": "" if descriptor.default_value is None else text(descriptor.default_value),
        "choices": [text(value) for value in descriptor.allowable_values or ()],
        "scope": ExpressionLanguageScope(descriptor.expression_language_scope or "NONE").name,
        "validators": [validator.name for validator in validators],
        "dependsOn": [
            {"property": d.property_descriptor.name, "values": [text(value) for value in d.dependent_values]}
            for d in descriptor.dependencies or ()
        ],
        "resource": descriptor.resource_definition and dataclasses.asdict(descriptor.resource_definition),
        "service": descriptor.controller_service_definition,
    }


def _prose(value: object) -> str:
    return " ".join(inspect.cleandoc(str(value or "")).split())
