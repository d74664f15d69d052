"""A SIMD vector type for numba kernels.

Numba vectorises only an innermost loop, so a sum over columns goes through memory once per column. A `Vector`
keeps it in registers. LLVM splits it into the registers of the target CPU, and each lane is rounded as scalar
code would be. `+`, `-`, `*`, `abs`, `min` and `max` work by lane, and `<` and `!=` give an integer with one
bit per lane. No function checks bounds.
"""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANE_COUNT = 32
_INT32, _INT64 = ir.IntType(32), ir.IntType(64)
# Numba's annotations keep the typing context among an intrinsic's parameters, which callers do not pass.
_define_intrinsic: Any = intrinsic

_INLINE_OPTIONS: dict[str, Any] = {"forceinline": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
compile_inlined: Any = njit(**_INLINE_OPTIONS)
"""A decorator for a kernel's helpers, which LLVM inlines. Numba's own inlining counts references per call."""


class Vector(types.Type):
    """The numba type of `LANE_COUNT` floats of one `dtype`."""

    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Vector({dtype})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        lane_type = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(lane_type, LANE_COUNT))


def _emit_pointer(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Emit a vector pointer to `array[indices]`, which are the first two `arguments`."""
    array_type, index_types = signature.args[:2]
    array = context.make_array(array_type)(context, builder, arguments[0])
    indices = [
        context.cast(builder, index, index_type, types.intp)
        for index, index_type in zip(cgutils.unpack_tuple(builder, arguments[1]), index_types, strict=True)
    ]
    pointer = cgutils.get_item_pointer(context, builder, array_type, array, indices)
    return builder.bitcast(pointer, context.get_value_type(Vector(array_type.dtype)).as_pointer())


@_define_intrinsic
def load_vector(typing_context: Any, array: Any, indices: Any) -> Any:
    """Return the vector that starts at `array[indices]`. `array` is C-contiguous."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_emit_pointer(context, builder, signature, arguments), align=1)

    return Vector(array.dtype)(array, indices), emit


@_define_intrinsic
def store_vector(typing_context: Any, array: Any, indices: Any, vector: Any) -> Any:
    """Write `vector` from `array[indices]` on. `array` is C-contiguous."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _emit_pointer(context, builder, signature, arguments), align=1)

    return types.void(array, indices, Vector(array.dtype)), emit


@_define_intrinsic
def broadcast_scalar(typing_context: Any, scalar: Any) -> Any:
    """Return a vector with `scalar` in every lane."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        empty = ir.Constant(context.get_value_type(signature.return_type), ir.Undefined)
        first = builder.insert_element(empty, arguments[0], _INT32(0))
        return builder.shuffle_vector(first, empty, ir.Constant(ir.VectorType(_INT32, LANE_COUNT), None))

    return Vector(scalar)(scalar), emit


@_define_intrinsic
def multiply_add(typing_context: Any, first: Any, second: Any, addend: Any) -> Any:
    """Return `first * second + addend`. The CPU may fuse the two, so the last bit depends on the machine."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        flags = ("contract",)
        return builder.fadd(builder.fmul(*arguments[:2], flags=flags), arguments[2], flags=flags)

    return first(first, first, first), emit


@_define_intrinsic
def select_if_less(typing_context: Any, first: Any, second: Any, if_less: Any, otherwise: Any) -> Any:
    """Return `if_less` in the lanes where `first < second`, and `otherwise` in the rest."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", *arguments[:2]), *arguments[2:])

    return first(first, first, first, first), emit


@_define_intrinsic
def sum_lanes(typing_context: Any, vector: Any) -> Any:
    """Return the sum of the lanes, added pairwise in an order that is the same on every CPU."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        total = arguments[0]
        while half := total.type.count // 2:
            lanes = ir.VectorType(_INT32, half)
            halves = (lanes(list(range(start, start + half))) for start in (0, half))
            total = builder.fadd(*(builder.shuffle_vector(total, total, indices) for indices in halves))
        return builder.extract_element(total, _INT32(0))

    return vector.dtype(vector), emit


@_define_intrinsic
def find_lowest_bit(typing_context: Any, mask: Any) -> Any:
    """Return the index of the lowest set bit of `mask`, which is not 0."""
    return types.int64(types.int64), lambda _, builder, __, masks: builder.cttz(masks[0], cgutils.true_bit)


def _register_operation(function: Any, emit: Callable[..., Any], result_type: Any = None) -> None:
    """Define `function` of two vectors of one type. `emit` takes an IR builder and both."""

    def infer_type(first: Any, second: Any) -> Any:
        return (result_type or first) if isinstance(first, Vector) and first == second else None

    type_callable(function)(lambda _: infer_type)
    lower_builtin(function, Vector, Vector)(lambda _, builder, __, operands: emit(builder, *operands))


def _emit_mask(comparison: str, builder: Any, first: Any, second: Any) -> Any:
    lanes = builder.fcmp_ordered(comparison, first, second)
    return builder.zext(builder.bitcast(lanes, ir.IntType(LANE_COUNT)), _INT64)


def _emit_selection(comparison: str, builder: Any, first: Any, second: Any) -> Any:
    return builder.select(builder.fcmp_ordered(comparison, first, second), first, second)


def _emit_abs(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    vector_type = arguments[0].type
    name = f"llvm.fabs.v{LANE_COUNT}{vector_type.element.intrinsic_name}"
    function = cgutils.get_or_insert_function(
        builder.module, ir.FunctionType(vector_type, [vector_type]), name
    )
    return builder.call(function, arguments)


_register_operation(operator.add, ir.IRBuilder.fadd)
_register_operation(operator.sub, ir.IRBuilder.fsub)
_register_operation(operator.mul, ir.IRBuilder.fmul)
_register_operation(min, partial(_emit_selection, "<"))
_register_operation(max, partial(_emit_selection, ">"))
_register_operation(operator.lt, partial(_emit_mask, "<"), types.int64)
_register_operation(operator.ne, partial(_emit_mask, "!="), types.int64)
type_callable(abs)(lambda _: lambda vector: vector if isinstance(vector, Vector) else None)
lower_builtin(abs, Vector)(_emit_abs)
