"""A vector of 16 float32 lanes for kernels, with `+`, `-` and `*`.

The instructions are portable LLVM, which maps a vector to one AVX-512 register, two of AVX2 or four of NEON. Spelling
them out keeps accumulators in registers, which the auto-vectoriser won't do across nested loops. The functions here
exist only in compiled code: each one's body writes the instructions, and its callers leave out `builder`.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

import numba.core.cgutils
import numba.core.typing.templates
import numba.extending
from llvmlite import binding, ir
from numba import types

LANES = 16
_CPU_FEATURES = vars(numba.config)["CPU_FEATURES"] or binding.get_host_cpu_features().flatten()
ONE_REGISTER = "+avx512f" in _CPU_FEATURES  # Whether a vector fits in one.

Lanes: TypeAlias = Any
_Value: TypeAlias = Any  # An LLVM value, or for an array Numba's structure of them.
_Emitter: TypeAlias = Callable[..., Any]

_cgutils: Any = numba.core.cgutils
_templates: Any = numba.core.typing.templates
_extending: Any = numba.extending

_INT = ir.IntType(32)
_VECTOR = ir.VectorType(ir.FloatType(), LANES)


class _LanesType(types.Type):
    """Numba's name for the vector."""


_lanes = _LanesType("Lanes")
_extending.register_model(_LanesType)(lambda manager, kind: _extending.models.PrimitiveModel(manager, kind, _VECTOR))


def _instruction(result: Any, *parameters: Any, name: _Emitter | None = None) -> Callable[[_Emitter], _Emitter]:
    """Teaches Numba a call. A parameter's type is one that the argument converts to, or `types.Array` for any array."""

    def register(emit: _Emitter) -> _Emitter:
        def generic(template: Any, arguments: Any, _keywords: Any) -> Any:
            if len(arguments) != len(parameters) or (name and arguments != parameters):
                return None
            wanted = [a if p is types.Array else p for a, p in zip(arguments, parameters, strict=True)]
            return result(*wanted) if all(map(template.context.can_convert, arguments, wanted)) else None

        def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            unpacked = [
                context.make_array(kind)(context, builder, value) if isinstance(kind, types.Array) else value
                for kind, value in zip(signature.args, values, strict=True)
            ]
            return emit(builder, *unpacked) or context.get_dummy_value()

        key = name or emit
        template = type(emit.__name__, (_templates.AbstractTemplate,), {"key": key, "generic": generic})
        _templates.infer_global(key, types.Function(template))
        _extending.lower_builtin(key, *parameters)(lower)
        return emit

    return register


def _call(builder: Any, name: str, result: Any, *arguments: _Value) -> _Value:
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(_cgutils.get_or_insert_function(builder.module, signature, name), arguments)


def _shuffle(builder: Any, a: _Value, b: _Value, picks: list[int]) -> _Value:
    return builder.shuffle_vector(a, b, ir.Constant(ir.VectorType(_INT, len(picks)), picks))


def _repeat(builder: Any, value: _Value, count: int) -> _Value:
    first = builder.insert_element(ir.Constant(ir.VectorType(value.type, 1), None), value, _INT(0))
    return _shuffle(builder, first, first, [0] * count)


def _pointer(builder: Any, array: _Value, offset: _Value, count: int) -> _Value:
    """The address of `count` values of a C-contiguous array, from its flat position `offset`."""
    element = array.data.type.pointee
    return builder.bitcast(builder.gep(array.data, [offset]), ir.VectorType(element, count).as_pointer())


def _vector_at(builder: Any, array: _Value, index: _Value) -> _Value:
    return _pointer(builder, array, builder.mul(index, index.type(LANES)), LANES)


for _operator, _opcode in ((operator.add, "fadd"), (operator.sub, "fsub"), (operator.mul, "fmul")):
    _instruction(_lanes, _lanes, _lanes, name=_operator)(lambda builder, a, b, op=_opcode: getattr(builder, op)(a, b))


@_instruction(_lanes, types.Array, types.intp)
def load(builder: Any, array: _Value, index: _Value) -> Lanes:
    """The vector at `index` of a float32 array, taken as a flat run of vectors."""
    return builder.load(_vector_at(builder, array, index), align=4)


@_instruction(types.none, types.Array, types.intp, _lanes)
def store(builder: Any, array: _Value, index: _Value, value: Lanes) -> None:
    builder.store(value, _vector_at(builder, array, index), align=4)


@_instruction(_lanes, types.float32)
def splat(builder: Any, value: _Value) -> Lanes:
    return _repeat(builder, value, LANES)


@_instruction(_lanes, _lanes, _lanes, _lanes)
def multiply_add(builder: Any, a: Lanes, b: Lanes, c: Lanes) -> Lanes:
    return _call(builder, f"llvm.fmuladd.v{LANES}f32", _VECTOR, a, b, c)


@_instruction(_lanes, _lanes)
def root(builder: Any, a: Lanes) -> Lanes:
    return _call(builder, f"llvm.sqrt.v{LANES}f32", _VECTOR, a)


@_instruction(_lanes, _lanes, _lanes)
def lesser(builder: Any, a: Lanes, b: Lanes) -> Lanes:
    """The smaller in each lane, or `b` where either is NaN."""
    return builder.select(builder.fcmp_ordered("<", a, b), a, b)


@_instruction(_lanes, _lanes, _lanes)
def greater(builder: Any, a: Lanes, b: Lanes) -> Lanes:
    """The larger in each lane, or `b` where either is NaN."""
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


@_instruction(_lanes, _lanes, _lanes, _lanes, _lanes)
def where_less(builder: Any, a: Lanes, b: Lanes, then: Lanes, otherwise: Lanes) -> Lanes:
    return builder.select(builder.fcmp_ordered("<", a, b), then, otherwise)


@_instruction(_lanes, _lanes, _lanes, _lanes, _lanes)
def where_equal(builder: Any, a: Lanes, b: Lanes, then: Lanes, otherwise: Lanes) -> Lanes:
    return builder.select(builder.fcmp_ordered("==", a, b), then, otherwise)


@_instruction(types.int64, _lanes, _lanes)
def not_above(builder: Any, a: Lanes, b: Lanes) -> _Value:
    """A bit for each lane, set unless a > b. So NaN sets it."""
    return builder.zext(builder.bitcast(builder.fcmp_unordered("<=", a, b), ir.IntType(LANES)), ir.IntType(64))


@_instruction(types.int64, types.int64)
def first_lane(builder: Any, bits: _Value) -> _Value:
    """The position of the lowest bit that is set."""
    return builder.cttz(bits, ir.IntType(1)(1))


@_instruction(types.float32, _lanes)
def total(builder: Any, a: Lanes) -> _Value:
    """The sum of the lanes, added by halves."""
    while (half := a.type.count // 2) > 0:
        low, high = (_shuffle(builder, a, a, list(range(start, start + half))) for start in (0, half))
        a = builder.fadd(low, high)
    return builder.extract_element(a, _INT(0))


@_instruction(types.none, types.Array, types.intp)
def prefetch(builder: Any, array: _Value, offset: _Value) -> None:
    """Asks for the cache line at an array's flat position `offset`."""
    address = builder.bitcast(builder.gep(array.data, [offset]), ir.IntType(8).as_pointer())
    _call(builder, "llvm.prefetch.p0", ir.VoidType(), address, _INT(0), _INT(3), _INT(1))


@_instruction(types.none, types.Array, types.Array, types.intp, types.intp, types.Array, types.float64, types.Array)
def transpose_four(
    builder: Any, rows: _Value, picks: _Value, at: _Value, column: _Value, origin: _Value, scale: _Value, tile: _Value
) -> None:
    """tile[column + c, lane] = (rows[picks[at + lane], column + c] - origin[column + c]) * scale, for c below 4."""
    doubles, singles = ir.VectorType(ir.DoubleType(), 4), ir.VectorType(ir.FloatType(), 4)
    width = builder.extract_value(rows.shape, 1)
    shift, factor = builder.load(_pointer(builder, origin, column, 4), align=8), _repeat(builder, scale, 4)

    def row(lane: int) -> _Value:
        pick = builder.zext(builder.load(builder.gep(picks.data, [builder.add(at, at.type(lane))])), width.type)
        values = builder.load(_pointer(builder, rows, builder.add(builder.mul(pick, width), column), 4), align=4)
        return builder.fptrunc(builder.fmul(builder.fsub(builder.fpext(values, doubles), shift), factor), singles)

    def join(a: _Value, b: _Value) -> _Value:
        return _shuffle(builder, a, b, list(range(2 * a.type.count)))

    def mix(a: _Value, b: _Value, pattern: tuple[int, ...]) -> _Value:
        return _shuffle(builder, a, b, [group + pick for group in range(0, LANES, 4) for pick in pattern])

    # Four 4 x 4 transposes side by side, so that no shuffle crosses a 128-bit boundary.
    a, b, c, d = (join(join(row(r), row(r + 4)), join(row(r + 8), row(r + 12))) for r in range(4))
    for pair, zipped in enumerate([(0, LANES, 1, LANES + 1), (2, LANES + 2, 3, LANES + 3)]):
        upper, lower = mix(a, b, zipped), mix(c, d, zipped)
        for member, halves in enumerate([(0, 1, LANES, LANES + 1), (2, 3, LANES + 2, LANES + 3)]):
            target = _vector_at(builder, tile, builder.add(column, column.type(2 * pair + member)))
            builder.store(mix(upper, lower, halves), target, align=4)
