"""The ways out of a processor."""

from dataclasses import dataclass


@dataclass(unsafe_hash=True)
class Relationship:
    name: str
    description: str = ""
    auto_terminated: bool = False
    """Whether its FlowFiles are dropped when the flow does not connect it."""
