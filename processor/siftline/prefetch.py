"""Lets a kernel ask for a table row early: waiting for memory is most of a look-up's time."""

from typing import Any

from llvmlite import ir  # type: ignore[import-untyped]
from numba import types
from numba.core import cgutils as untyped_cgutils
from numba.extending import intrinsic

cgutils: Any = untyped_cgutils


def _prefetch(_typing: Any, table: Any, row: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        array = context.make_array(table)(context, builder, arguments[0])
        width = cgutils.unpack_tuple(builder, array.shape)[1]
        address = builder.gep(array.data, [builder.mul(arguments[1], width)])
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for_reading, into_every_cache, of_data = map(cgutils.int32_t, (0, 3, 1))
        pointer = builder.bitcast(address, cgutils.voidptr_t)
        builder.call(function, [pointer, for_reading, into_every_cache, of_data])

    return types.void(table, types.uint64), generate


prefetch: Any = intrinsic(_prefetch)
"""`prefetch(table, row)`, for a contiguous two-dimensional array. It changes no result."""
