"""Which ops the page draws, how they are joined, and which of them make up a layer."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from minigraph.control_flow.block import blocks_of
from minigraph.core.graph.graph import Operation, Tensor
from minigraph.debug.pictures.graphviz import MOST_NODES, check_size, scopes_of
from minigraph.debug.tracing.words import Words

_ADVICE = "Trace an earlier tensor or a smaller model, or print the trace instead."


class Nodes:
    """A node is known by its place in `ops`."""

    def __init__(self, words: Words) -> None:
        self.words = words
        stepped, computed = {step.op for step in words.steps}, {*words.values, *words.recording.latest}
        self.ops = [
            op
            for op in words.ops
            if op in stepped or not computed.isdisjoint(op.outputs)
            if words.outside(op.outputs[0]) is op.outputs[0] and not words.is_literal(op.outputs[0])
            if op in stepped or op.outputs[0] not in words.asides
        ]
        self.shows_blocks = len(self.ops) <= MOST_NODES
        self.ops = [op for op in self.ops if self.shows_blocks or not op.block]
        self.place = {op: place for place, op in enumerate(self.ops)}
        links = [(tail, head) for op, head in self.place.items() for tail in self.behind(self.sources(op))]
        self.edges = list(dict.fromkeys(links))
        check_size(len(self.ops), len(self.edges), _ADVICE)
        self.scopes = scopes_of(op.name for op in self.ops)

    def is_given(self, op: Operation) -> bool:
        return not op.inputs or op.outputs[0] in self.words.rehearsal.feeds

    def of(self, tensor: Tensor) -> int | None:
        """The node that shows this tensor's value and gradient."""
        tensor = self.words.outside(tensor)
        return self.place.get(tensor.op) if tensor is self.words.result(tensor.op) else None

    def sources(self, op: Operation) -> list[Tensor]:
        """Values go into a loop through its parameters, and come out of any block as its results."""
        if op.block and op.outputs[0] in op.block.parameters:
            return [op.block.owner.inputs[op.block.parameters.index(op.outputs[0])]]
        blocks = [block for block in blocks_of(op).values() if block in self.words.recording.ran]
        if not (blocks and self.shows_blocks):
            return op.inputs
        places = [tensor.value_index for tensor in self.words.outputs(op)]
        results = [y for block in blocks for place, y in enumerate(block.results) if y is not None and place in places]
        return results + op.inputs[:1] * (not blocks[0].parameters)  # a branch's predicate

    def behind(self, tensors: Iterable[Tensor]) -> list[int]:
        """The nodes that these tensors come from."""
        found = []
        for tensor in map(self.words.outside, tensors):
            if tensor.op in self.place:
                found.append(self.place[tensor.op])
            elif tensor in self.words.asides:
                found += self.behind(tensor.op.inputs)
        return found

    def layers(self) -> list[tuple[str, list[int]]]:
        """The name and the members of each node of the closed view: an outermost scope, or a layer that has none."""
        scopes = [self.scopes[op.name] for op in self.ops]
        keys: list[str | int] = [scope.partition("/")[0] or place for place, scope in enumerate(scopes)]
        inner = ["/".join(scope.split("/")[:2]) for scope in scopes]
        for key, size in Counter(keys).most_common(1):  # a scope round the whole model is opened
            weighted = {at for at, op, own in zip(inner, self.ops, keys) if own == key and op.outputs[0].holds_cell}
            if size > len(keys) / 2 and len(weighted - {key}) > 1:
                keys = [own if own != key else at if at != key else n for n, (own, at) in enumerate(zip(keys, inner))]
        self._join_unscoped(keys)
        groups = defaultdict(list)
        for place, key in enumerate(keys):
            groups[key].append(place)
        return [
            (key.rpartition("/")[2] if isinstance(key, str) else self.words.title(self.ops[members[-1]]), members)
            for key, members in groups.items()
        ]

    def _join_unscoped(self, keys: list[str | int]) -> None:
        """A layer starts at a product with a variable, and takes in the elementwise ops that follow it alone."""
        uses, layers = Counter(tail for tail, _ in self.edges), set[str | int]()
        for op, place in self.place.items():
            inputs = self.behind(op.inputs)
            weights = [at for at in inputs if self.ops[at].outputs[0].holds_cell]
            others = {keys[at] for at in inputs if at not in weights}
            if keys[place] == place and op.definition.elementwise and len(others) == 1 and others <= layers:
                keys[place] = others.pop()
            elif keys[place] == place and weights and not op.definition.elementwise:
                layers.add(place)
            if keys[place] in layers or isinstance(keys[place], str):
                for at in weights:
                    keys[at] = keys[place] if uses[at] == 1 and keys[at] == at else keys[at]
