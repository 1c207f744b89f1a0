"""A row of floats that a numba kernel keeps in SIMD registers.

numba vectorises loops, but not a running sum, and it sends short arrays through memory at every step.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from unshill.kernel import instruction

_FLOAT, _INDEX = ir.FloatType(), ir.IntType(32)

type _Node = Any  # numba's and llvmlite's objects have no annotations
type _Typed = tuple[_Node, Callable[..., _Node]]  # a signature, and what generates its code


class _Lanes(types.Type):
    def __init__(self, count: int) -> None:
        self.vector = ir.VectorType(_FLOAT, count)
        super().__init__(f"Lanes({count})")


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: _Node, lanes: _Lanes) -> None:
        super().__init__(manager, lanes, lanes.vector)  # type: ignore[no-untyped-call]


def _define(function: Callable[..., object], operation: str) -> None:
    type_callable(function)(lambda _: lambda a, b: a if isinstance(a, _Lanes) and a == b else None)
    lower_builtin(function, _Lanes, _Lanes)(lambda _, builder, __, pair: getattr(builder, operation)(*pair))


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")


def _address(context: _Node, builder: _Node, signature: _Node, values: _Node) -> _Node:
    table = context.make_array(signature.args[0])(context, builder, values[0])
    indices = [values[1], context.get_constant(types.intp, 0)]
    return cgutils.get_item_pointer(context, builder, signature.args[0], table, indices)


def _shuffle(builder: _Node, vector: _Node, lanes: list[int]) -> _Node:
    """A lane past the end gives 0."""
    mask = ir.Constant(ir.VectorType(_INDEX, len(lanes)), lanes)
    return builder.shuffle_vector(vector, ir.Constant(vector.type, None), mask)


@instruction
def load(_: _Node, table: _Node, row: _Node, width: _Node) -> _Typed:
    """`table[row]`. `width` is a tuple as long as a row, because numba compiles anew for each such length."""
    lanes = _Lanes(len(width))

    def generate(context: _Node, builder: _Node, signature: _Node, values: _Node) -> _Node:
        address = builder.bitcast(_address(context, builder, signature, values), lanes.vector.as_pointer())
        return builder.load(address, align=4)

    return lanes(table, types.intp, width), generate


@instruction
def store(_: _Node, table: _Node, row: _Node, lanes: _Lanes) -> _Typed:
    """`table[row] = lanes`."""

    def generate(context: _Node, builder: _Node, signature: _Node, values: _Node) -> _Node:
        address = builder.bitcast(_address(context, builder, signature, values), lanes.vector.as_pointer())
        builder.store(values[2], address, align=4)
        return context.get_dummy_value()

    return types.none(table, types.intp, lanes), generate


@instruction
def draw(_: _Node, weights: _Lanes, uniform: _Node) -> _Typed:
    """The first lane whose running sum reaches `uniform` times the total. A row is a power of two long."""
    count = weights.vector.count

    def generate(context: _Node, builder: _Node, signature: _Node, values: _Node) -> _Node:
        sums = values[0]
        for level in range(count.bit_length() - 1):
            # The upper half of each block adds the last lane of its lower half.
            carried = [(lane >> level << level) - 1 if lane >> level & 1 else count for lane in range(count)]
            sums = builder.fadd(sums, _shuffle(builder, sums, carried))
        share = builder.insert_element(ir.Constant(weights.vector, None), values[1], _INDEX(0))
        target = builder.fmul(
            _shuffle(builder, sums, [count - 1] * count), _shuffle(builder, share, [0] * count)
        )
        reached = builder.bitcast(builder.fcmp_ordered(">=", sums, target), ir.IntType(count))
        first = builder.cttz(reached, ir.IntType(1)(0))
        return (builder.zext if count <= 64 else builder.trunc)(first, ir.IntType(64))

    return types.int64(weights, types.float32), generate
