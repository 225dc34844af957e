"""Classes that describe NumPy records, which compiled code reads and writes by attribute."""

from collections.abc import Iterable
from inspect import get_annotations
from mmap import ACCESS_COPY, mmap
from operator import itemgetter, setitem
from typing import Annotated, Any, ClassVar, Self, TypeAlias, TypeVar, get_args, get_origin

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

# The index of no ship, system, load, planet or side.
NO_INDEX = -1

RecordT = TypeVar("RecordT", bound="Record")


class Record:
    """A subclass lists its fields as annotations.

    An array field is `Annotated[list[Item], length]` or `Annotated[Array, type, *shape]`. Values
    are NumPy records of the class's `dtype`, never instances of the class. Arrays have the capacity
    of the largest battle, so one compiled type serves every battle, and only a prefix is used.
    """

    dtype: ClassVar[np.dtype[Any]]

    def __init_subclass__(cls) -> None:
        fields = [(name, *_get_layout(hint)) for name, hint in get_annotations(cls).items()]
        # Properties are several times faster than the attribute lookup of `np.record`.
        properties = {name: _build_property(name) for name, *_ in fields}
        value_class = type(f"{cls.__name__}Value", (np.void,), {"__slots__": (), **properties})
        cls.dtype = np.dtype((value_class, fields))

    @classmethod
    def allocate_zeroed(cls) -> Self:
        """Return a record of zeros. Pages that are never written use no physical memory."""
        # np.zeros requests huge pages, which makes a large, sparsely used record expensive.
        return np.frombuffer(mmap(-1, cls.dtype.itemsize, access=ACCESS_COPY), cls.dtype)[0]  # type: ignore[no-any-return]

    @classmethod
    def from_fields(cls, **fields: object) -> Self:
        """Return a record with `fields` set, and zeros elsewhere."""
        return set_fields(cls.allocate_zeroed(), **fields)


def set_fields(record: RecordT, **fields: object) -> RecordT:
    """Set `fields` of `record`, and return it. A list fills the prefix of its array."""
    for name, value in fields.items():
        if isinstance(value, list):
            getattr(record, name)[: len(value)] = value
        else:
            record[name] = value  # type: ignore[index]
    return record


def _build_property(name: str) -> property:
    return property(itemgetter(name), lambda record, value: setitem(record, name, value))


def _get_layout(hint: Any) -> Iterable[Any]:
    if get_origin(hint) is not Annotated:
        return [getattr(hint, "dtype", hint) if issubclass(hint, Record) else hint]
    container, *shape = get_args(hint)
    item = get_args(container)[0] if get_origin(container) is list else shape.pop(0)
    return [*_get_layout(item), tuple(shape)]
