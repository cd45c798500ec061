"""The script's own names, at the prompt in a listing. A tensor that they lead to shows its numbers."""

import builtins
import sys
from collections.abc import Mapping
from types import FrameType
from typing import Any

from minigraph.core.graph.graph import Operand, Tensor
from minigraph.core.graph.resource import Resources
from minigraph.debug.listing.file import DebugForm
from minigraph.debug.naming.user_names import behind, is_users_object, user_frames

_MOST_ITEMS = 500


class ScriptNames(dict[str, Any]):
    """This stands as the listing's `__builtins__`, which is where Python looks last."""

    def __init__(self, form: DebugForm, resources: Resources) -> None:
        super().__init__(vars(builtins))
        self.form, self.resources = form, resources
        self.finished: FrameType | None = None  # the listing's frame, once it has failed

    def __getitem__(self, name: str) -> Any:
        for frame in user_frames():
            is_script = frame.f_globals is not self.form.globals and not name.startswith("__")
            for scope in (frame.f_locals, frame.f_globals) if is_script else ():
                if name in scope:
                    found = self.shown(scope[name])
                    if isinstance(found, Tensor) and found in self.form.listing.values:
                        raise NameError(f"{name} has not been computed yet")  # and name[0] must not build an op
                    return found
        return super().__getitem__(name)

    def shown(self, thing: Any, depth: int = 4) -> Any:
        kind = type(thing)
        if issubclass(kind, Operand):
            return self._numbers(thing)
        if depth and kind is dict and len(thing) <= _MOST_ITEMS and not any(isinstance(x, Operand) for x in thing):
            return {key: self.shown(item, depth - 1) for key, item in thing.items()}
        if depth and (kind in (list, tuple) or hasattr(kind, "_make")) and len(thing) <= _MOST_ITEMS:
            return getattr(kind, "_make", kind)(self.shown(item, depth - 1) for item in thing)
        return _Through(self, thing) if _holds_tensors(thing, depth) else thing

    def _numbers(self, operand: Any) -> Any:
        """The tensor itself, if this run has not computed it."""
        tensor, listing = behind(getattr(operand, "graph_element", operand)), self.form.listing
        if tensor.holds_cell and tensor.op in self.resources:
            cell: Any = self.resources[tensor.op]
            return cell.value
        value = listing.values.get(tensor)
        if value and value.known is not None:
            return value.known
        return self._locals().get(listing.named.get(value, ""), operand) if value else operand

    def _locals(self) -> Mapping[str, Any]:
        frame = sys._getframe()
        while frame.f_back and frame.f_code is not self.form.globals["run"].__code__:
            frame = frame.f_back
        return (self.finished or frame).f_locals


def _holds_tensors(thing: Any, depth: int) -> bool:
    if type(thing) in (list, tuple, dict):
        items = list(thing.values() if type(thing) is dict else thing)
    else:
        items = list(getattr(thing, "__dict__", {}).values()) if is_users_object(thing) else []
    return depth > 0 and any(isinstance(x, Operand) or _holds_tensors(x, depth - 1) for x in items[:50])


class _Through:
    """An object of the user's, whose attributes show their numbers."""

    def __init__(self, names: ScriptNames, thing: Any) -> None:
        self.__names, self.__thing = names, thing

    def __getattr__(self, name: str) -> Any:
        return self.__names.shown(getattr(self.__thing, name))

    def __getitem__(self, key: Any) -> Any:
        return self.__names.shown(self.__thing[key])

    def __repr__(self) -> str:
        return repr(self.__thing)
