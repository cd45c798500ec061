"""A Python identifier for each tensor: the user's own if it can be found, d_W for a gradient, or else the op's."""

import builtins
import keyword
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable

from minigraph.control_flow.block import ARGUMENT, Block
from minigraph.control_flow.loops import SCAN, WHILE
from minigraph.core.autodiff import BackwardPass, BackwardStep
from minigraph.core.graph import dtypes
from minigraph.core.graph.build import CONST
from minigraph.core.graph.graph import Operation, Tensor
from minigraph.core.graph.opdef import OpDef
from minigraph.core.ops.state import ASSIGN_SUB
from minigraph.debug.naming.user_names import Path, behind, held_names, layer_names, parameter_names, written_names
from minigraph.ops.array.indexed_slices import Gradient, IndexedSlices
from minigraph.ops.helpers.traits import traits_of

Use = tuple[BackwardStep, int]  # one input of a forward op, by position

_AUTOMATIC = ("truediv", "cond", "map", "shape", "rank", "size", "zeros", "ones", "stack")
_SETTINGS = ("learningrate", "beta1", "beta2", "epsilon", "momentum", "decay", "rho")  # of the optimizers
_SEEDS = {"d_state": "_from_later", "d_row": "_from_output"}  # in a loop
_SLOTS = {"Adam": "m", "Adam_1": "v"}


def names_of(ops: Iterable[Operation]) -> dict[Tensor, str]:
    """A different identifier for every output of these ops."""
    ops = list(ops)
    names = Names(ops)
    return {tensor: names[tensor] for op in ops for tensor in op.outputs}


def identifier(text: str) -> str:
    """Text as a name that Python reads back unchanged."""
    letters = [letter if f"_{letter}".isidentifier() else "_" for letter in unicodedata.normalize("NFKC", text)]
    name = re.sub("_{2,}", "_", "".join(letters))[:60].lstrip("_")
    name = (name if text.endswith("_") else name.rstrip("_")) or "value"  # y_ is not y
    name = unicodedata.normalize("NFKC", name if name.isidentifier() else f"t{name}")
    return f"{name}_" if keyword.iskeyword(name) else name


def not_builtin(name: str) -> str:
    """A name of ours must not hide `abs` or `max` from someone at the prompt."""
    return f"tf_{name}" if hasattr(builtins, name) else name


def verb_of(definition: OpDef) -> str:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[\dA-Z])(?=[A-Z][a-z])", "_", definition.type.replace("V2", ""))
    return traits_of(definition).verb or words.lower()


def passes_of(ops: Iterable[Operation]) -> list[BackwardPass]:
    """The backward passes that built any of these ops."""
    return list(dict.fromkeys(op.step.whole for op in ops if op.step))


def output_of(step: BackwardStep) -> Tensor:
    """The forward value that a step goes back through."""
    return next(y for y, gradient in zip(step.op.outputs, step.incoming) if gradient is not None)


def values_of(gradient: Gradient) -> Tensor:
    return gradient.values if isinstance(gradient, IndexedSlices) else gradient


class Names(dict[Tensor, str]):
    """Names are handed out best first, so that a clash numbers the less important tensor.

    A gradient that passes through an op unchanged is still one tensor, which keeps its first name. Its later names
    are in `parts` and `totals`.
    """

    def __init__(self, ops: Iterable[Operation], reserved: Iterable[str] = (), first: Iterable[Tensor] = ()) -> None:
        """Of the tensors that the user has not named, those in `first` get the names with no number."""
        ops = sorted(ops, key=lambda op: op.id)
        self.taken = set(reserved)
        self.paths = held_names()
        self.own: set[Tensor] = set()  # the tensors that have a name of the user's
        self.parts: dict[Use, str] = {}  # what a step contributes to dL/d(input)
        self.addends: dict[Tensor, tuple[str, str]] = {}  # the two terms of each sum that a fan-out needs
        self.totals: dict[tuple[BackwardPass, Tensor], str] = {}  # all of dL/d(tensor)
        self.maths: dict[str, str] = {}  # d_W -> dL/dW
        self.gradients: dict[str, Tensor] = {}  # the tensor behind each of those names
        self._numbers: Counter[str] = Counter()
        self._first_read: dict[Tensor, Tensor] = {}
        self._steps = {
            op.inputs[1]: op.inputs[0] for op in ops if op.definition is ASSIGN_SUB and op.inputs[1].op.inputs
        }
        tensors = [tensor for op in ops for tensor in op.outputs]
        self._results_of_scopes = _results_of_scopes(ops)
        for tensor in tensors:
            if behind(tensor) is not tensor:
                self._first_read.setdefault(behind(tensor), tensor)
        passes = sorted(passes_of(ops), key=lambda whole: whole.steps[0].op.block is not None)
        seeds = {seed for whole in passes for _, seed in whole.seeds}
        passed = [x for whole in passes for step in whole.steps[::-1] for x in step.op.inputs + step.op.outputs]
        everything = dict.fromkeys([*self._first_read, *tensors, *passed])
        forward = sorted((x for x in everything if not (x.op.step or x in seeds)), key=lambda x: x.op.id)
        if forward:
            self._name_as_the_user_does(forward, written_names(forward[0].graph))
        youngest = max((x.op.id for x in passed), default=0)
        for tensor in [*first, *forward]:  # so that their numbers rise along the forward pass, not the backward one
            if tensor.op.inputs and tensor.op.id <= youngest:
                self.of_value(tensor)
        present = set(tensors)
        for whole in passes:
            self._name_gradients(whole, present)

    def unique(self, text: str, numbered: bool = False) -> str:
        name = stem = identifier(text)
        self._numbers.setdefault(stem, 0 if numbered else 1)
        while name in self.taken or (numbered and name == stem):
            self._numbers[stem] += 1
            name = f"{stem.rstrip('_')}_{self._numbers[stem]}"
        self.taken.add(name)
        return name

    def of_value(self, tensor: Tensor) -> str:
        """The name, with W for a variable and for all its reads, and the outer name for what a block captures."""
        variable = behind(tensor)
        while variable.op.block and variable in variable.op.block.source:
            variable = behind(variable.op.block.source[variable])
        return self[self._first_read.get(variable, variable)]

    def is_chosen(self, tensor: Tensor) -> bool:
        """Did somebody think it worth a name: the user, or a library function such as a cell?"""
        op = tensor.op
        is_variable = tensor.holds_cell or behind(tensor) is not tensor
        return tensor in self.own or is_variable or (bool(op.inputs) and not op.step and named_on_purpose(op))

    def _give(self, tensor: Tensor, text: str) -> None:
        """A variable's name goes to its first read, which is where the numbers are."""
        read = self._first_read.get(tensor)
        if read is not None and read not in self:
            self[read] = self.unique(text)
            text = f"{self[read]}_variable"
        self[tensor] = self.unique(text)

    # The user's names

    def _name_as_the_user_does(self, tensors: list[Tensor], written: dict[Tensor, str]) -> None:
        for block in dict.fromkeys(tensor.op.block for tensor in tensors):
            if block and block.gives_outputs and block.parameters:
                written |= parameter_names(block)
                for before, after in _carried(block):
                    name = written.get(after, "_out")
                    if after.op.inputs and (name.endswith("_out") or name == written.get(before)):
                        written[after] = f"next_{written.get(before) or _last_word(before.op)}"
                for before, final in zip(block.parameters[: block.owner.attrs["count"]], block.owner.outputs):
                    if before in written and written.get(final) == written[before]:
                        written[final] = f"final_{written[before]}"
                        self.paths[final] = [path for path in self.paths.get(final, []) if path != (written[before],)]
        written = _told_apart({tensor: written[tensor] for tensor in tensors if tensor in written})
        distinct = _distinct(written)
        wishes: list[tuple[int, Tensor, list[str]]] = []
        for tensor in tensors:
            target, paths = written.get(tensor), self.paths.get(tensor, [])
            # A name that was given several times is held by the last alone, which is no more h than the others.
            paths = [path for path in paths if path != (target,) or distinct[tensor] == target]
            if tensor.holds_cell and named_on_purpose(tensor.op):  # dense_kernel says more than params_3
                paths = [path for path in paths if not isinstance(path[-1], int)]
            options = [(_rank(path, target), _spellings(path)) for path in paths]
            options += [(3, [distinct[tensor]])] if target else []
            if options:
                rank, spellings = min(options, key=lambda option: option[0])
                wishes.append((rank, tensor, spellings))
        wanted = Counter(spellings[0] for _, _, spellings in wishes)
        for _, tensor, spellings in sorted(wishes, key=lambda wish: wish[0]):
            if tensor not in self:
                self._give(tensor, spellings[0 if wanted[spellings[0]] == 1 else -1])
                self.own.add(tensor)
        for tensor in tensors:  # the input of an activation
            op, before = tensor.op, tensor.op.inputs[0] if len(tensor.op.inputs) == 1 else tensor
            is_activation = op.definition.elementwise and traits_of(before.op.definition).noun in ("total", "product")
            if is_activation and self.is_chosen(tensor) and before not in self and not self.is_chosen(before):
                self._give(before, f"{self[tensor]}_before_{verb_of(op.definition)}")

    # Gradients

    def _name_gradients(self, whole: BackwardPass, present: set[Tensor]) -> None:
        """d_x for dL/dx. If x has several uses, each gives a d_x_via_y, and d_x is their sum."""
        uses: dict[Tensor, list[Use]] = defaultdict(list)
        for step in whole.steps:
            for position in step.contributions:
                uses[step.op.inputs[position]].append((step, position))

        def offer(gradient: Gradient, x: Tensor, suffix: str = "") -> str:
            if values_of(gradient) not in present:
                return ""
            if isinstance(gradient, IndexedSlices):
                suffix += "_rows"  # of those that were gathered; all the others are zero
            block, is_read = x.op.block, behind(x) is not x
            if block and (is_read or x in block.source):
                suffix = suffix or ("_this_turn" if block.parameters else "_in_branch")
            elif is_read and len(uses.get(x.op.inputs[0], ())) > 1:  # only one of the variable's reads
                suffix = suffix or "_via_read"
            name = self.unique(f"d_{self.of_value(x)}{suffix}")
            self.maths[name] = f"{'part of ' * bool(suffix)}dL/d{self.of_value(x)}"
            self.gradients[name] = values_of(gradient)
            self.setdefault(values_of(gradient), name)
            return name

        seeded = Counter(y for y, _ in whole.seeds)
        for y, seed in whole.seeds:
            if not (seed.op.block and seed in seed.op.block.source):
                self.totals[whole, y] = offer(
                    seed, y, _SEEDS.get(_last_word(seed.op), "_seed") * (y in uses or seeded[y] > 1)
                )
        for step in whole.steps:
            y = output_of(step)
            incoming = step.incoming[y.value_index]
            if seeded[y] > 1 and y not in uses and incoming is not None:  # the sum of its seeds
                self.totals[whole, y] = offer(incoming, y)
            for position, part in step.contributions.items():
                use, x, running = (step, position), step.op.inputs[position], step.sums[position]
                alone = running is part and len(uses[x]) == 1
                if behind(y) is not y and self.gradients.get(self.totals.get((whole, y), "")) is values_of(part):
                    self.parts[use] = self.totals[whole, y]
                else:
                    self.parts[use] = offer(part, x, "" if alone else f"_via_{self.of_value(y)}")
                before = self.totals.get((whole, x))
                last = "" if use == uses[x][-1] else "_so_far"
                self.totals[whole, x] = self.parts[use] if running is part else offer(running, x, last)
                if isinstance(running, Tensor) and running is not part and before:
                    self.addends[running] = before, self.parts[use]

    # All the rest

    def __missing__(self, tensor: Tensor) -> str:
        op, variable, traits, last = tensor.op, behind(tensor), traits_of(tensor.op.definition), _last_word(tensor.op)
        if variable is not tensor:
            name = self[variable].removesuffix("_variable")  # which may name this read too
            if tensor not in self:
                self[tensor] = self.unique(f"{name}_again")
        elif op.block and tensor in op.block.source:
            self[tensor] = self.unique(f"{self.of_value(tensor)}_inside")
        elif tensor.holds_cell:
            self._give(tensor, self._variable_name(op))
        elif tensor.is_assignable:
            self[tensor] = self.unique(f"new_{self.of_value(tensor.variable.outputs[0])}")
        elif last == "d_total" and op.block:
            self[tensor] = self.unique(f"{self[op.block.owner.outputs[op.block.parameters.index(tensor)]]}_so_far")
        elif op.definition is WHILE and tensor.value_index < op.attrs["count"]:
            self[tensor] = self.unique(f"final_{self[op.attrs['body'].parameters[tensor.value_index]]}")
        elif op.definition in (WHILE, SCAN) and tensor.dtype is dtypes.variant:
            self[tensor] = self.unique(f"each_{self.of_value(op.attrs['body'].results[tensor.value_index])}")
        elif op.definition is SCAN and not op.step:
            body, place = op.attrs["body"], tensor.value_index
            is_state = place < op.attrs["count"]
            name = self.of_value(body.parameters[place] if is_state else body.results[place]).removeprefix("next_")
            self[tensor] = self.unique(f"{'final' if is_state else 'all'}_{name}")
        elif op.type in ("Split", "SplitV", "Unpack"):
            whole = op.inputs[op.type == "Split"]
            self[tensor] = self.unique(f"{self.of_value(whole)}_{tensor.value_index}")
        elif op.type == "StridedSlice" and op.inputs[0].dtype.is_floating:
            begin = op.inputs[1].known
            which = str(begin[-1]) if begin is not None and op.attrs["shrink_axis_mask"] else "slice"
            self[tensor] = self.unique(f"{self.of_value(op.inputs[0])}_{which.replace('-1', 'last')}")
        elif traits.measures and traits.noun:
            self[tensor] = self.unique(traits.noun.format(self.of_value(op.inputs[0])))
        elif op.definition is ARGUMENT and not op.step:
            self[tensor] = self.unique(last)
        elif tensor in self._steps:
            self[tensor] = self.unique(f"{self.of_value(self._steps[tensor])}_step")
        elif tensor.value_index:
            self[tensor] = self.unique(f"{self[op.outputs[0]]}_out{tensor.value_index}")
        elif named_on_purpose(op) and not op.step and last != "value":
            self[tensor] = self.unique(not_builtin(last))
        elif tensor in self._results_of_scopes and op.name.split("/")[-2].islower():
            self[tensor] = self.unique(not_builtin(re.sub(r"_\d+$", "", op.name.split("/")[-2])))
        elif op.type == "Cast" and op.inputs[0].dtype is dtypes.bool:
            self[tensor] = self.unique("mask")
        else:  # numbered, to keep the plain word for the function
            self[tensor] = self.unique(traits.noun or verb_of(op.definition), numbered=not traits.noun)
        return self[tensor]

    def _variable_name(self, op: Operation) -> str:
        scope, _, last = op.name.rpartition("/")
        owner = op.graph.ops_by_name.get(scope)
        if owner and owner.definition is op.definition:  # an optimizer's slot
            return f"{self.of_value(owner.outputs[0])}_{_SLOTS.get(last, last.lower())}"
        return "_".join(op.name.split("/")[-2:]).removeprefix("basic_").replace("_cell_", "_")


def _last_word(op: Operation) -> str:
    return re.sub(r"_\d+$", "", op.name.rpartition("/")[2])


def _results_of_scopes(ops: list[Operation]) -> set[Tensor]:
    """What a function such as dropout gives: the last tensor in its name scope."""
    last = {op.name.rpartition("/")[0]: op for op in ops if op.inputs and op.outputs and not op.step}
    return {op.outputs[0] for scope, op in last.items() if scope and "/update_" not in op.name and not op.block}


def named_on_purpose(op: Operation) -> bool:
    """Does the op's name say more than its type, or than which argument a number was passed as?"""
    scope, _, last = op.name.rpartition("/")
    word, type = re.sub(r"_\d+$|_", "", last).lower(), op.type.lower()
    if op.definition is CONST and scope:
        return word in _SETTINGS
    return not (word in type or word.startswith(type) or word in _AUTOMATIC)


def _told_apart(written: dict[Tensor, str]) -> dict[Tensor, str]:
    """After `h = tf.nn.relu(h)` the name belongs to the result, as in Python, and the old h is h_before_relu."""
    repeats, names = Counter(written.values()), dict(written)
    for tensor, name in written.items():
        for earlier in tensor.op.inputs[:1]:
            if written.get(earlier) == name and earlier.op.type != tensor.op.type and repeats[name] <= 3:
                names[earlier] = f"{name}_before_{verb_of(tensor.op.definition)}"
    return names


def _distinct(written: dict[Tensor, str]) -> dict[Tensor, str]:
    """Tensors of one name are told apart by layer, or else numbered: from 0 if the first starts a loop."""
    alike: dict[str, list[Tensor]] = defaultdict(list)
    for tensor, name in written.items():
        alike[name].append(tensor)
    names = dict(written)
    for name, tensors in alike.items():
        if len(tensors) > 1 and (layers := layer_names(tensors)):
            names |= {tensor: f"{layer}_{name}" for tensor, layer in zip(tensors, layers)}
        elif len(tensors) > 1:
            places = [tensor.op.origin for tensor in tensors]
            first = 0 if len(places) > 2 and places[0] != places[1] == places[2] else 1
            names |= {tensor: f"{name.rstrip('_')}_{number}" for number, tensor in enumerate(tensors, first)}
    return names


def _carried(block: Block) -> list[tuple[Tensor, Tensor]]:
    """Each loop variable, and its value for the next turn."""
    pairs = zip(block.parameters[: block.owner.attrs["count"]], block.results)
    return [(before, after) for before, after in pairs if after is not None]


def _rank(path: Path, written: str | None) -> int:
    """Lower is better. A name that the source confirms is the best, and a list's item is hardly a name."""
    if len(path) == 1:
        return 0 if path[0] == written else 1
    return 4 if isinstance(path[-1], int) else 2


def _spellings(path: Path) -> list[str]:
    """A short one and a full one: W and layers_0_W for self.layers[0].W."""
    words = [str(key).lstrip(".") for key in path]
    last_attribute = max(place for place, key in enumerate(path) if place == 0 or str(key).startswith("."))
    return ["_".join(words[last_attribute:]), "_".join(words[len(words) > 1 and words[0] == "self" :])]
