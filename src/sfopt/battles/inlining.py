"""A hint to the engine's compiler, which has no effect on plain Python."""

from collections.abc import Callable
from typing import Any, TypeVar

FunctionT = TypeVar("FunctionT", bound=Callable[..., Any])

INLINED_FUNCTIONS: set[Callable[..., Any]] = set()


def force_inline(function: FunctionT) -> FunctionT:
    """Have `function` compiled into each caller, so that a loop can hoist its invariant work."""
    INLINED_FUNCTIONS.add(function)
    return function
