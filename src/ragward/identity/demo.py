"""The made-up people whom `ragward demo` lets a visitor be."""

from collections.abc import Sequence
from dataclasses import dataclass

from ragward.policies.principals import Principal


@dataclass(frozen=True)
class Persona:
    name: str
    title: str
    principal: Principal


@dataclass(frozen=True)
class Demo:
    personas: Sequence[Persona]  # the page opens with the first two side by side
    questions: Sequence[str] = ()
