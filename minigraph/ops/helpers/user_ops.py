"""`tf.OpDef`, for an op of one's own."""

from collections.abc import Mapping
from dataclasses import dataclass

from minigraph.core.graph.dtypes import Kind
from minigraph.core.graph.opdef import OpDef

USERS_OPS: dict[str, OpDef] = {}  # the latest of each type, for an imported graph to use


@dataclass(eq=False)
class UserOpDef(OpDef):
    """Each run holds its kernel to the rules that the runtime relies on. The tests do that for minigraph's own ops."""

    def __post_init__(self) -> None:
        if not (isinstance(self.inputs, Mapping) and all(isinstance(kind, Kind) for kind in self.inputs.values())):
            raise TypeError('inputs maps each name to a kind, as in {"a": tf.dtypes.FLOAT, "b": tf.dtypes.FLOAT}.')
        USERS_OPS[self.type] = self


def is_users(definition: OpDef) -> bool:
    return isinstance(definition, UserOpDef)
