"""Instructions that numba has no words for. They work only in kernels, on contiguous arrays."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir  # type: ignore[import-untyped]
from numba import types
from numba.core import cgutils as untyped_cgutils
from numba.extending import intrinsic as untyped_intrinsic

cgutils: Any = untyped_cgutils
intrinsic: Callable[[Callable[..., Any]], Any] = untyped_intrinsic

WIDTH = 32
"""How many bytes `marks` looks at."""
_BYTE, _WORD = ir.IntType(8), ir.IntType(64)


@intrinsic
def prefetch(_typing: Any, table: Any, row: Any) -> Any:
    """Ask for `table[row]` early: waiting for memory is most of a look-up's time."""

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        array = context.make_array(table)(context, builder, arguments[0])
        places = [arguments[1]]
        for width in cgutils.unpack_tuple(builder, array.shape)[1:]:  # a row may span two lines
            first = builder.mul(arguments[1], width)
            places = [first, builder.add(first, builder.sub(width, _WORD(1)))]
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for_reading, into_every_cache, of_data = map(cgutils.int32_t, (0, 3, 1))
        for place in places:
            pointer = builder.bitcast(builder.gep(array.data, [place]), cgutils.voidptr_t)
            builder.call(function, [pointer, for_reading, into_every_cache, of_data])

    return types.void(table, types.uint64), generate


@intrinsic
def marks(_typing: Any, data: Any, at: Any, ranges: Any) -> Any:
    """A bit for each of WIDTH bytes from `at` on, set if it is in a `byte_class`."""

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        vector = ir.VectorType(_BYTE, WIDTH)
        block = _load(context, builder, data, arguments[0], arguments[1], vector, WIDTH)

        def spread(number: Any) -> Any:
            first = builder.insert_element(vector(None), builder.trunc(number, _BYTE), _WORD(0))
            return builder.shuffle_vector(first, first, ir.VectorType(cgutils.int32_t, WIDTH)(None))

        bounds = [spread(number) for number in cgutils.unpack_tuple(builder, arguments[2])]
        found = ir.VectorType(cgutils.bool_t, WIDTH)(None)
        for low, high in zip(bounds[::2], bounds[1::2], strict=True):
            inside = builder.icmp_unsigned("<=", builder.sub(block, low), builder.sub(high, low))
            found = builder.or_(found, inside)
        return builder.zext(builder.bitcast(found, ir.IntType(WIDTH)), _WORD)

    return types.int64(data, types.int64, ranges), generate


@intrinsic
def eight_bytes(_typing: Any, data: Any, at: Any) -> Any:
    """The bytes from `at` on as one number, the first of them lowest."""

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return _load(context, builder, data, arguments[0], arguments[1], _WORD, 8)

    return types.uint64(data, types.int64), generate


@intrinsic
def lowest_bit(_typing: Any, bits: Any) -> Any:
    """The place of the lowest bit that is set, or 64."""

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], cgutils.false_bit)

    return types.int64(types.int64), generate


@intrinsic
def copy(_typing: Any, source: Any, start: Any, end: Any, target: Any, at: Any) -> Any:
    """Append the bytes `source[start:end]` to `target[:at]`, and return where they end.

    What `target` holds after that is lost.
    """

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        read, start, end, written, at = arguments
        count = builder.sub(end, start)
        origin, left = _address(context, builder, source, read, start, count)
        goal, room = _address(context, builder, target, written, at, count)
        is_short = builder.icmp_signed("<=", count, _WORD(WIDTH))
        for size in (left, room):
            is_short = builder.and_(is_short, builder.icmp_signed(">=", size, _WORD(WIDTH)))
        with builder.if_else(is_short, likely=True) as ways:
            for way, size in zip(ways, (_WORD(WIDTH), count), strict=True):
                with way:  # a fixed size needs no call
                    cgutils.raw_memcpy(builder, goal, origin, size, 1)
        return builder.add(at, count)

    return types.int64(source, types.int64, types.int64, target, types.int64), generate


def _address(context: Any, builder: Any, kind: Any, value: Any, at: Any, count: Any) -> Any:
    """Where `count` bytes from `at` on lie, and how many the array has from there."""
    array = context.make_array(kind)(context, builder, value)
    if context.enable_boundscheck:
        for place in (at, count, builder.add(at, count)):
            cgutils.do_boundscheck(context, builder, place, builder.add(array.nitems, _WORD(1)))
    return builder.gep(array.data, [at]), builder.sub(array.nitems, at)


def _load(context: Any, builder: Any, kind: Any, value: Any, at: Any, shape: Any, size: int) -> Any:
    """Bytes past the array's end count as zeros."""
    address, left = _address(context, builder, kind, value, at, _WORD(0))
    loaded, padded = cgutils.alloca_once(builder, shape), cgutils.alloca_once(builder, shape)
    with builder.if_else(builder.icmp_signed(">=", left, _WORD(size)), likely=True) as ways:
        with ways[0]:
            builder.store(builder.load(builder.bitcast(address, loaded.type), align=1), loaded)
        with ways[1]:
            builder.store(shape(None), padded)
            cgutils.raw_memcpy(builder, builder.bitcast(padded, address.type), address, left, 1)
            builder.store(builder.load(padded), loaded)
    return builder.load(loaded)
