"""Sixteen float32 numbers as one value, which compiled loops keep in vector registers.

Numba vectorises long loops, but not the same operation on a few neighbouring numbers. LLVM maps this type
onto whatever registers the processor has. A table is a C-contiguous float32 array with `WIDTH` columns.
Numba's cache does not watch this file, so after a change here, touch the files that import it.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

WIDTH = 16
_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)


class _Lanes(types.Type):
    pass


_LANES = _Lanes("Lanes")
register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    return builder.gep(builder.bitcast(data, _VECTOR.as_pointer()), [args[1]])


def _load(context: Any, table: Any, row: Any) -> Any:
    """table[row]"""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args), align=4)

    return _LANES(table, types.uintp), emit


def _store(context: Any, table: Any, row: Any, lanes: Any) -> Any:
    """table[row] = lanes"""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, signature, args), align=4)

    return types.void(table, types.uintp, _LANES), emit


def _add_scaled(context: Any, total: Any, factor: Any, lanes: Any) -> Any:
    """total + factor * lanes"""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        factors = ir.Constant(_VECTOR, None)
        for lane in range(WIDTH):
            factors = builder.insert_element(factors, args[1], cgutils.int32_t(lane))
        return builder.fadd(args[0], builder.fmul(factors, args[2], flags=["contract"]), flags=["contract"])

    return _LANES(_LANES, types.float32, _LANES), emit


load: Any = intrinsic(_load)
store: Any = intrinsic(_store)
add_scaled: Any = intrinsic(_add_scaled)
