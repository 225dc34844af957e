"""LLVM IR for the engine's reads and writes of records and arrays, through numba's extension API.

It is a fraction of the size of numba's own. Each scalar access also has a type-based alias tag, as
in C, so LLVM can keep a field in a register across stores to other fields. An index must not be
negative, which NUMBA_BOUNDSCHECK=1 verifies. Importing this module changes numba for the process.
"""

# mypy: allow-untyped-calls, allow-untyped-decorators

import operator
from typing import Any

# The last registration for a type wins, so numba's own must come first.
import numba.np.arrayobj  # noqa: F401
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, lower_getattr_generic, lower_setattr_generic


@lower_getattr_generic(types.Record)
def _emit_field_load(context: Any, builder: Any, record_type: Any, record: Any, name: str) -> Any:
    pointer = cgutils.pointer_add(builder, record, record_type.offset(name))
    return _emit_load(
        context, builder, record_type.typeof(name), pointer, _name_field(record_type, name)
    )


@lower_setattr_generic(types.Record)
def _emit_field_store(
    context: Any, builder: Any, signature: Any, arguments: Any, name: str
) -> None:
    (record_type, value_type), (record, value) = signature.args, arguments
    field_type = record_type.typeof(name)
    pointer = cgutils.pointer_add(builder, record, record_type.offset(name))
    value = context.cast(builder, value, value_type, field_type)
    _emit_store(context, builder, field_type, pointer, value, _name_field(record_type, name))


@lower_builtin(operator.getitem, types.Array, types.Integer)
@lower_builtin(operator.getitem, types.Array, types.BaseTuple)
def _emit_item_load(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    item_type = signature.args[0].dtype
    pointer = _emit_item_pointer(context, builder, signature, arguments)
    return _emit_load(context, builder, item_type, pointer, item_type.name)


@lower_builtin(operator.setitem, types.Array, types.Integer, types.Any)
@lower_builtin(operator.setitem, types.Array, types.BaseTuple, types.Any)
def _emit_item_store(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    item_type = signature.args[0].dtype
    pointer = _emit_item_pointer(context, builder, signature, arguments)
    value = context.cast(builder, arguments[2], signature.args[2], item_type)
    _emit_store(context, builder, item_type, pointer, value, item_type.name)
    return context.get_dummy_value()


def _name_field(record_type: Any, name: str) -> str:
    return f"{record_type.size}.{name}"


def _emit_item_pointer(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    (array_type, index_type, *_), (array, index, *_) = signature.args, arguments
    indices, index_types = [index], [index_type]
    if isinstance(index_type, types.BaseTuple):
        indices, index_types = cgutils.unpack_tuple(builder, index), list(signature.args[1])
    if len(indices) != array_type.ndim or not array_type.is_c_contig:
        raise TypeError(f"{index_type} is not an item's index in a C-contiguous {array_type}")
    indices = [
        context.cast(builder, *pair, types.intp) for pair in zip(indices, index_types, strict=True)
    ]
    model = context.data_model_manager[array_type]
    if isinstance(array_type, types.NestedArray):
        shape = [cgutils.intp_t(size) for size in array_type.shape]
    else:
        shape = cgutils.unpack_tuple(builder, model.get(builder, array, "shape"))
    offset = cgutils.intp_t(0)
    for size, index in zip(shape, indices, strict=True):
        if context.enable_boundscheck:
            cgutils.do_boundscheck(context, builder, index, size)
        offset = builder.add(builder.mul(offset, size), index)
    return builder.gep(model.get(builder, array, "data"), [offset], inbounds=True)


def _emit_load(context: Any, builder: Any, value_type: Any, pointer: Any, alias_class: str) -> Any:
    model = context.data_model_manager[value_type]
    if isinstance(value_type, types.Record):
        return builder.bitcast(pointer, model.get_value_type())
    if isinstance(value_type, types.NestedArray):
        return _emit_array_view(builder, model, value_type, pointer)
    load = builder.load(builder.bitcast(pointer, model.get_data_type().as_pointer()), align=1)
    _set_alias_class(builder, load, alias_class)
    return model.from_data(builder, load)


def _emit_array_view(builder: Any, model: Any, array_type: Any, pointer: Any) -> Any:
    fields = {
        "nitems": array_type.nitems,
        "itemsize": array_type.strides[-1],
        "shape": array_type.shape,
        "strides": array_type.strides,
    }
    struct_type, data_index = model.get_value_type(), model.get_field_position("data")
    values = [None] * model.field_count
    for name, value in fields.items():
        values[model.get_field_position(name)] = value
    data = builder.bitcast(pointer, struct_type.elements[data_index])
    return builder.insert_value(struct_type(values), data, data_index)


def _emit_store(
    context: Any, builder: Any, value_type: Any, pointer: Any, value: Any, alias_class: str
) -> None:
    if isinstance(value_type, types.Record):
        cgutils.raw_memmove(builder, pointer, value, cgutils.intp_t(value_type.size), 1)
        return
    if isinstance(value_type, types.Array):
        raise TypeError(f"cannot assign a whole {value_type}")
    data = context.data_model_manager[value_type].as_data(builder, value)
    store = builder.store(data, builder.bitcast(pointer, data.type.as_pointer()), align=1)
    _set_alias_class(builder, store, alias_class)


def _set_alias_class(builder: Any, access: Any, alias_class: str) -> None:
    """Declare that `access` overlaps no access with another `alias_class`."""
    module, offset = builder.module, cgutils.intp_t(0)
    node = module.add_metadata([alias_class, module.add_metadata(["sfopt"]), offset])
    access.set_metadata("tbaa", module.add_metadata([node, node, offset]))
