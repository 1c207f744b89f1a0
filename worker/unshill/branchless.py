"""A choice without a branch, for kernels whose conditions follow the text and so cannot be predicted."""

from typing import Any

from numba import types

from unshill.kernel import instruction


@instruction
def select(_: object, condition: types.Type, if_true: types.Type, if_false: types.Type) -> Any:  # noqa: ANN401
    """`if_true if condition else if_false`, in the type of `if_false`. LLVM would turn that into a jump."""

    def generate(context: Any, builder: Any, signature: object, values: Any) -> Any:  # noqa: ANN401
        chosen = builder.select(*values)
        chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
        return chosen

    kind = types.unliteral(if_false)
    return kind(types.boolean, kind, kind), generate
