"""Every place where the library plugs into the core. The core works with these as they are."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any, NoReturn

import numpy as np


def outside(*arguments: Any) -> NoReturn:
    raise NotImplementedError("The core alone does not have this. Import all of minigraph.")


# Building
operators: dict[str, Callable[..., Any]] = {}  # the function behind each of +, [] and so on
pack: Callable[..., Any] = outside  # pack(values, dtype, name): one tensor from a list that holds tensors
rule_named: Callable[[str], Any] = outside  # a gradient rule, for gradient_override_map
tensor_shape: Callable[[Any], Any] = lambda dims: dims  # noqa: E731, what `tensor.shape` gives
bulk_work: Callable[[], AbstractContextManager[Any]] = nullcontext  # around work that makes many objects
cell_name: Callable[[str], str] = lambda file: ""  # noqa: E731, such as "Cell In[9]", if the file is a notebook's cell

# Running
planners: dict[Any, Callable[..., Any]] = {}  # OpDef -> the maker of a SpecialStep, as for a branch or loop
speed_up: Callable[..., Any] | None = None  # speed_up(plan, check_shapes, threads): quicker than walking the plan
runs_users_code: Callable[[Any], bool] = lambda op: False  # noqa: E731, so its errors keep their traceback
changes_in_place: Callable[[Any], bool] = lambda variable: False  # noqa: E731, so even a reader needs its lock
add_up: Callable[..., Any] = lambda x, axes, keepdims: np.sum(x, axes, x.dtype, keepdims=keepdims)  # noqa: E731

# Describing, in TensorFlow's protocol buffers
graph_def: Callable[..., Any] = outside
node_def: Callable[..., Any] = outside
attributes: Callable[..., Any] = outside
