"""Writing a random script. Each line is run as it is written, so that the next knows the real shapes."""

import math
import textwrap
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

import minigraph

from .recipes import ANY, FLOAT, INDEX, RECIPES
from .script import Script, data

_RARE = ("float16", "int16", "uint8", "string")


@dataclass(frozen=True)
class Style:
    smooth: bool = False  # float64 alone, and nothing that finite differences could see through but gradients cannot
    coarse: bool = False  # zeros and ties
    sloppy: bool = False  # now and then a wrong dtype, shape, axis or index
    racy: bool = False  # reads and writes of a variable in no stated order, which TensorFlow leaves to chance


@dataclass(frozen=True)
class Value:
    name: str
    dtype: str
    shape: tuple[int, ...]
    static: Any = None

    @property
    def rank(self):
        return len(self.shape)

    def __str__(self):
        return self.name


class Writer:
    def __init__(self, random, style):
        self.random, self.style = random, style
        self.choice, self.between = random.choice, random.randint
        self.scratch = Script(minigraph)  # here the lines of functions are run too, as if they were outside
        self.inputs, self.lines, self.pool, self.written = [], [], [], []
        self.last_write = []
        self.pending, self.wrote = [], False  # the functions that the next line calls, and whether they write
        self.depth = self.count = 0

    def chance(self, percent):
        return self.between(0, 99) >= 100 - percent

    def slip(self):
        return self.style.sloppy and self.chance(7)

    def name(self, prefix):
        self.count += 1
        return f"{prefix}{self.count}"

    # Arguments, for recipes to ask for

    def size(self, least=0):
        return max(least, self.choice([2, 3, 1] * 7 + [4, 4, 0, 0]))

    def sizes(self, rank=None, least=0):
        rank = self.choice([2, 1, 2, 0, 1, 3, 2, 3]) if rank is None else rank
        if rank == 2 and self.chance(3):
            return (self.choice([40, 300]), self.choice([4, 30]))  # big enough for the kernels' other paths
        return tuple(self.size(least) for _ in range(rank))

    def permutation(self, count):
        return self.random.sample(range(count), count)

    def dtypes(self, kind):
        allowed = [dtype for dtype in kind if not self.style.smooth or dtype not in ("float16", "float32")]
        return allowed or list(kind)

    def tensor(self, kind=FLOAT, shape=None, ranks=range(4), least=0, frozen=False):
        """An earlier value that fits, or else a new input. No gradient is taken with respect to a `frozen` one."""
        kind, frozen = self.dtypes(kind), frozen and self.style.smooth
        fits = [value for value in self.pool if value.dtype in kind and min(value.shape, default=least) >= least]
        fits = [value for value in fits if (value.rank in ranks if shape is None else value.shape == tuple(shape))]
        if fits and not frozen and not self.chance(20):
            value = self.choice(fits[::-1][:2] * 2 + fits)
        else:
            weights = {"float32": 10, "float64": 30 if self.style.smooth else 4, **dict.fromkeys(_RARE, 1)}
            dtype = self.choice([dtype for dtype in kind for _ in range(weights.get(dtype, 2))])
            rank = self.choice([rank for rank in (2, 1, 2, 0, 1, 3, 2, 3, 4) if rank in ranks])
            value = self.input(dtype, self.sizes(rank, least) if shape is None else shape, frozen)
        if self.slip():
            wrong = (self.choice(ANY), value.shape) if self.chance(25) else (value.dtype, self.near(value.shape))
            return replace(value, name=self.input(*wrong).name)
        return value

    def near(self, shape):
        return self.choice([(*shape, 1), shape[1:], (*shape[:-1], self.size()), (self.size(), *shape[1:]), ()])

    def like(self, x, shape=None, frozen=False):
        return self.tensor([x.dtype], x.shape if shape is None else shape, frozen=frozen)

    def narrower(self, shape):
        kept = shape[self.choice([0, 0, self.between(0, len(shape))]) :]
        return tuple(1 if self.chance(30) else size for size in kept)

    def broadcasting(self, x, kind=None):
        """A value that may be stretched to meet x, or stretch it, or both."""
        shape = [self.size() if size == 1 and self.chance(50) else size for size in self.narrower(x.shape)]
        shape = [size if size == old or 1 in (size, old) else 1 for size, old in zip(shape[::-1], x.shape[::-1])][::-1]
        wider = [self.size()] if len(shape) == x.rank < 3 and self.chance(20) else []
        return self.tensor(kind or [x.dtype], wider + shape)

    def indices(self, shape, size, kind=INDEX, low=0):
        if size <= low or self.slip():
            low, size = low - 1, size + 1
        return self.input(self.choice(kind), shape, limits=(low, size))

    def axis(self, x, extra=0):
        rank = x.rank + extra
        return self.choice([rank, -rank - 1]) if self.slip() or not rank else self.between(-rank, rank - 1)

    def ints(self, value):
        """A number or a list of numbers that the graph knows, knows in part, or is only told when it runs."""
        value = np.array(value, "int32")
        if self.slip():
            value = self.choice([value + 1, value - 2, value[None], np.append(value, value.dtype.type(1))])
        if value.ndim == 1 and value.size and self.chance(10):
            return f"[{', '.join(self.fed(item) if self.chance(50) else str(item) for item in value)}]"
        if self.chance(15):
            return self.fed(value)
        return str(value.tolist()) if value.size else f"np.zeros({value.shape}, 'int32')"

    def fed(self, value):
        value = np.asarray(value)
        static = self.choice([list(value.shape)] * 4 + [[None] * value.ndim, None])
        return self.declare("n", f"feed(np.int32({value.tolist()}).reshape({value.shape}), {static})")

    def input(self, dtype, shape, frozen=False, limits=()):
        """A placeholder, a constant or a variable."""
        shape = tuple(shape)
        how = self.choice(["feed"] * 5 + ["constant", "variable"])
        values, flag = self.data(dtype, shape, *limits), ", frozen=True" * frozen
        static = shape
        if how == "feed":
            static = None if self.chance(10) else [None if self.chance(35) else size for size in shape]
        call = {
            "feed": f"feed({values}, {static}{flag})",
            "constant": f"tf.constant({values}, '{dtype}')",
            "variable": f"variable({values}{flag})",
        }[how]
        value = Value(self.declare("x", call), dtype, shape, static)
        if not limits:
            self.pool.append(value)
        return value

    def data(self, dtype, shape, *limits):
        arguments = [self.count * 1000 + self.between(0, 999), dtype, list(shape), *limits]
        return f"data({', '.join(map(repr, arguments))}{', coarse=True' * self.style.coarse})"

    def declare(self, prefix, call):
        name = self.name(prefix)
        self.inputs.append(f"{name} = {call}")
        self.scratch.extend(self.inputs[-1])
        return name

    # Variables that change

    def target(self, kind, ranks=range(3)):
        fits = [value for value in self.written if value.dtype in kind and value.rank in ranks]
        if fits and not self.chance(20):
            return self.choice(fits)
        dtype, shape = self.choice(self.dtypes(kind)), self.sizes(self.choice(ranks), least=1)
        value = Value(self.declare("v", f"variable({self.data(dtype, shape)}, frozen=True)"), dtype, shape, shape)
        self.written.append(value)
        self.pool += [value] * self.style.racy
        return value

    def in_turn(self, use):
        """A use of a variable that follows the last one. The product copies it, as TensorFlow writes in place."""
        if self.style.racy and self.chance(70):
            return use
        return f"after([{', '.join(self.last_write)}], lambda: {use} * 1)"

    # Functions, for branches and loops

    def function(self, parameters, finish):
        """Define a function of some random lines. `finish(*parameters)` writes what it returns."""
        outside, lines, last_write = list(self.pool), self.lines, self.last_write
        parameters = [replace(value, name=self.name("p")) for value in parameters]
        for value in parameters:
            self.scratch.names[value.name] = self.stand_in(value)
        self.pool, self.lines, self.depth = self.pool + parameters, [], self.depth + 1
        self.last_write = turn = last_write + [value.name for value in parameters[:1]]
        for _ in range(self.between(0, 3)):
            self.add_line(self.any_type())
        returned = finish(*parameters)
        if self.last_write is not turn:
            self.wrote = True
            returned = [f"after([{', '.join(self.last_write)}], lambda: tf.identity({x}))" for x in returned]
        name, body = self.name("f"), "\n".join([*self.lines, f"return {', '.join(map(str, returned))}"])
        self.pool, self.lines, self.last_write, self.depth = outside, lines, last_write, self.depth - 1
        self.pending.append(f"def {name}({', '.join(map(str, parameters))}):\n{textwrap.indent(body, '    ')}")
        return name

    def stand_in(self, value):
        with self.scratch.graph.as_default():
            return self.scratch.feed(data(0, value.dtype, value.shape), value.static, frozen=True)

    def fitted(self, like):
        """An expression of the dtype and shape of `like`, which uses a recent value."""
        numbers = [value for value in self.pool[::-1] if value.dtype != "string"]
        results = [value for value in numbers if value.name[0] == "t" and value.dtype in FLOAT]
        value = self.choice(results[:1] * 4 + results[:3] + numbers[:3])
        if (value.dtype, value.shape) == (like.dtype, like.shape):
            return f"shaped({value}, {like})" if self.chance(70) else f"shaped(tf.sin({value}) * {like}, {like})"
        mean = f"tf.reduce_sum(tf.cast({value}, '{like.dtype}')) / {math.prod(value.shape) or 1}"
        return f"shaped({like} * tf.cos({mean}), {like})"

    # Lines

    def any_type(self):
        blocks, writes = ["If", "While", "Scan"] * (self.depth < 2), ["AssignAdd", "Assign", "ScatterAdd", "VariableV2"]
        common = ["Mul", "AddV2", "Sub", "Sum", "Mean", "Tanh", "Relu", "MatMul", "Reshape", "Identity"]
        others = [type for type in RECIPES if type not in ("If", "While", "Scan")]
        groups = (
            [others] * 6
            + [common] * 3
            + [blocks or common] * (1 + 2 * self.depth)
            + [writes] * (4 if self.written else 0)
        )
        return self.choice(self.choice(groups))

    def add_line(self, type):
        """Write one use of an op. False if minigraph refused it, which ends the script if it is not in a function."""
        outer = self.pending, self.wrote
        self.pending, self.wrote = [], False
        call = RECIPES[type](self)
        name = self.name("t")
        source, wrote = "\n".join([*self.pending, f"{name} = {call}"]), self.wrote or call.startswith("after(")
        self.pending, self.wrote = outer
        earlier, values = [] if call.startswith("after(") else self.last_write, None
        with suppress(Exception):
            self.scratch.extend(source)
            tensors = {key: tensor for key, tensor in self.scratch.results().items() if key.split("[")[0] == name}
            values = self.scratch.session().run(tensors, self.scratch.feeds)
        if values is not None or not self.depth:
            self.lines.append(source)
        for key, value in (values or {}).items():
            value, tensor = np.asarray(value), tensors[key]
            # A branch or loop may skip its writes, and then it does not wait for the one before.
            self.last_write = [*earlier, key] if wrote else self.last_write
            tame = value.dtype.kind not in "fi" or np.all(np.abs(value.astype(float)) < 100)
            if tame and value.size < 10_000 and value.ndim < 5:
                static = None if tensor.dims is None else list(tensor.dims)
                self.pool.append(Value(key, tensor.dtype.name, value.shape, static))
        return values is not None

    def source(self):
        floats = [value for value in self.pool if value.name[0] == "t" and value.dtype in FLOAT]
        ends = floats[-1:] + [value for value in floats[:-1] if self.chance(40)]
        losses = [self.choice(["weighted({})"] * 3 + ["{}", "tf.reduce_mean({})"]).format(value) for value in ends]
        return "\n".join([*self.inputs, *self.lines, f"ys = [{', '.join(losses)}]"])


def write(random, style, types=None):
    """A script that uses these op types in turn, or some random ones."""
    writer = Writer(random, style)
    for type in types or [None] * random.randint(1, 10):
        if not writer.add_line(type or writer.any_type()):
            break
    return writer.source()
