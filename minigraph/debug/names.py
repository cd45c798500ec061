"""A Python identifier for each tensor: the user's own if it can be found, d_W for a gradient, or else the op's."""

import keyword
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable

from minigraph.autodiff import BackwardStep, Gradient
from minigraph.debug.user_names import Path, behind, held_names, written_names
from minigraph.graph.tensor import Operation, Tensor
from minigraph.ops.gathering import IndexedSlices

_PLAINER = {"AddV2": "add", "BatchMatMulV2": "matmul", "MatMul": "matmul", "RealDiv": "div", "VariableV2": "variable"}


def names_of(ops: Iterable[Operation]) -> dict[Tensor, str]:
    """A different identifier for every output of these ops."""
    ops = list(ops)
    names = Names(ops)
    return {tensor: names[tensor] for op in ops for tensor in op.outputs}


def identifier(text: str) -> str:
    """Text as a name that Python reads back unchanged."""
    letters = [letter if f"_{letter}".isidentifier() else "_" for letter in unicodedata.normalize("NFKC", text)]
    name = re.sub("_{2,}", "_", "".join(letters))[:60].strip("_") or "value"
    name = unicodedata.normalize("NFKC", name if name.isidentifier() else f"t{name}")
    return f"{name}_" if keyword.iskeyword(name) else name


def snake_case(name: str) -> str:
    return _PLAINER.get(name) or re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name.replace("V2", "")).lower()


def steps_of(ops: Iterable[Operation]) -> list[BackwardStep]:
    """Every step of the backward passes that built any of these ops, in order. Some steps build no op."""
    return list(dict.fromkeys(op.step for op in ops if op.step))


class Names(dict[Tensor, str]):
    """Names are handed out best first, so that a clash numbers the less important tensor."""

    def __init__(self, ops: Iterable[Operation]) -> None:
        ops = sorted(ops, key=lambda op: op.id)
        self.taken: set[str] = set()
        self._numbers: Counter[str] = Counter()
        self.paths = held_names()
        self.parts: dict[tuple[BackwardStep, int], str] = {}  # by input position: the name of a step's contribution,
        self.sums: dict[tuple[BackwardStep, int], str] = {}  # and of the sum so far, if there is more than one
        self.seeds: dict[Gradient, Tensor] = {}  # dL/dy -> y
        self._written = written_names(ops[0].graph) if ops else {}
        self._first_read: dict[Tensor, Tensor] = {}
        tensors = [tensor for op in ops for tensor in op.outputs]
        for tensor in tensors:
            if behind(tensor) is not tensor:
                self._first_read.setdefault(behind(tensor), tensor)
        self._name_as_the_user_does([tensor for tensor in tensors if not tensor.op.step])
        self._name_gradients(steps_of(ops), set(tensors))

    def unique(self, text: str) -> str:
        name = stem = identifier(text)
        while name in self.taken:
            self._numbers[stem] += 1
            name = f"{stem}_{self._numbers[stem] + 1}"
        self.taken.add(name)
        return name

    def _give(self, tensor: Tensor, text: str) -> None:
        """A variable's name goes to its first read, which is where the numbers are."""
        read = self._first_read.get(tensor)
        if read is not None and read not in self:
            self[read] = self.unique(text)
            text = f"{self[read]}_variable"
        self[tensor] = self.unique(text)

    def __missing__(self, tensor: Tensor) -> str:
        variable = behind(tensor)
        if variable is tensor:
            self._give(tensor, self._from_op(tensor))
        else:
            name = self[variable].removesuffix("_variable")  # which may name this read too
            if tensor not in self:
                self[tensor] = self.unique(name)
        return self[tensor]

    def of_value(self, tensor: Tensor) -> str:
        """The name, with W for both the variable and its reads."""
        variable = behind(tensor)
        return self[self._first_read.get(variable, tensor)]

    def _from_op(self, tensor: Tensor) -> str:
        op = tensor.op
        if op.block and tensor in op.block.source:
            return self[op.block.source[tensor]]
        scope, _, last = op.name.rpartition("/")
        owner = op.graph.ops_by_name.get(scope)
        if tensor.holds_cell and owner and owner.outputs and owner.outputs[0].holds_cell:  # an optimizer's slot
            return f"{self.of_value(owner.outputs[0])}_{last.lower()}"
        if tensor.holds_cell:
            return "_".join(op.name.split("/")[-2:])
        last = re.sub(r"_\d+$", "", last)
        name = snake_case(last) if last == op.type else last
        return f"{name}_{tensor.value_index}" if len(op.outputs) > 1 else name

    def _name_as_the_user_does(self, tensors: list[Tensor]) -> None:
        repeats = Counter(self._written.values())
        wishes: list[tuple[int, Tensor, list[str]]] = []
        for tensor in tensors:
            written = self._written.get(tensor)
            options = [(_rank(path, written), _spellings(path)) for path in self.paths.get(tensor, [])]
            options += [(3 if repeats[written] == 1 else 5, [written])] if written else []
            if options:
                rank, spellings = min(options, key=lambda option: option[0])
                wishes.append((rank, tensor, spellings))
        wanted = Counter(spellings[0] for rank, _, spellings in wishes if rank != 5)
        seeds = (
            {grad for step in steps_of(op for op in tensors[0].graph.ops) for grad in step.incoming} if tensors else ()
        )
        for _, tensor, spellings in sorted(wishes, key=lambda wish: wish[0]):
            if tensor not in seeds:
                self._give(tensor, spellings[0 if wanted[spellings[0]] == 1 else -1])

    def _name_gradients(self, steps: list[BackwardStep], present: set[Tensor]) -> None:
        """d_x for dL/dx. If x has several uses, each gives a d_x_via_y, and d_x is their sum."""
        uses: dict[tuple[object, Tensor], list[tuple[BackwardStep, int]]] = defaultdict(list)
        for step in steps:
            for y, grad in zip(step.op.outputs, step.incoming):
                if grad is not None and not grad.op.step and grad not in self.seeds:
                    self.seeds[grad] = y
                    self._offer(grad, self.unique(f"d_{self.of_value(y)}"))
            for position in step.contributions:
                uses[None, step.op.inputs[position]].append((step, position))
        labels: dict[tuple[BackwardStep, int], tuple[str, str]] = {}
        for (_, x), users in uses.items():
            total = f"d_{self.of_value(x)}"
            for step, position in users:
                whole = len(users) == 1 and step.sums[position] is step.contributions[position]
                part = total if whole else f"{total}_via_{self.of_value(step.op.outputs[0])}"
                labels[step, position] = part, total if (step, position) == users[-1] else f"{total}_so_far"
        for step in steps:
            for position, contribution in step.contributions.items():
                key, running = (step, position), step.sums[position]
                if behind(step.op.outputs[0]) is not step.op.outputs[0] and running is contribution:
                    continue  # the read and the variable share a name, and so do their gradients
                if _values(contribution) in present:
                    self.parts[key] = self._offer(contribution, self.unique(labels[key][0]))
                if running is not contribution and _values(running) in present:
                    self.sums[key] = self._offer(running, self.unique(labels[key][1]))

    def _offer(self, gradient: Gradient, name: str) -> str:
        """A gradient that passes through an op unchanged keeps the name that it got first."""
        self.setdefault(_values(gradient), name)
        return name


def _values(gradient: Gradient) -> Tensor:
    return gradient.values if isinstance(gradient, IndexedSlices) else gradient


def _rank(path: Path, written: str | None) -> int:
    """Lower is better. A list's item is seldom a name, and a name that the source confirms is the best."""
    if len(path) == 1:
        return 0 if path[0] == written else 1
    return 4 if isinstance(path[-1], int) else 2


def _spellings(path: Path) -> list[str]:
    """A short one and a full one: W and layers_0_W for self.layers[0].W."""
    words = [str(key).lstrip(".") for key in path if key != "self"] or ["self"]
    last_attribute = max(place for place, key in enumerate(path) if place == 0 or str(key).startswith("."))
    return ["_".join(str(key).lstrip(".") for key in path[last_attribute:]), "_".join(words)]
