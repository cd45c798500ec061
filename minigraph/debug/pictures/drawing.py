"""debug.draw: a picture of a graph."""

import html
import io
import os
import re
from collections import defaultdict
from collections.abc import Mapping
from contextlib import redirect_stderr
from pathlib import Path
from typing import Any

from minigraph.control_flow.block import ARGUMENT, blocks_of
from minigraph.core.graph import dims, nest
from minigraph.core.graph.build import CONST
from minigraph.core.graph.graph import Graph, Operation, Tensor, ancestors, op_of
from minigraph.core.graph.resource import Resources
from minigraph.core.graph.scopes import graph_of
from minigraph.core.ops.basic import PLACEHOLDER
from minigraph.core.ops.state import VariableOpDef
from minigraph.core.run.planner import plan_run
from minigraph.debug.naming.names import Names, passes_of, values_of
from minigraph.debug.pictures.graphviz import (
    MOST_NODES,
    add_boxes,
    check_size,
    main_output,
    new_graph,
    scopes_of,
    too_long,
)
from minigraph.debug.rehearsal.passes import with_blocks
from minigraph.debug.text.values import brief, escaped
from minigraph.storage.files import replacing

_ADVICE = "Draw a part of it, as in draw(loss), or close its name scopes with depth=1."
_FONT = "Helvetica"
# fill, outline
_COLOURS = {
    "input": ("#ffffff", "#64748b"),
    "variable": ("#dcfce7", "#15803d"),
    "forward": ("#dbeafe", "#1d4ed8"),
    "gradient": ("#ffedd5", "#c2410c"),
    "update": ("#ede9fe", "#6d28d9"),
    "fed": ("#fef08a", "#a16207"),
    "not run": ("#f1f5f9", "#cbd5e1"),
    "already there": ("#f1f5f9", "#cbd5e1"),
}
_GREYED = ("not run", "already there")
_CLOSED_SCOPE = ("gradient", "forward", "update", "variable", "fed", "input", *_GREYED)  # takes the first that it has
_LARGEST_PNG = 8000  # pixels along a side
_WIDEST_IN_CELL = 500  # points


class Picture:
    """A drawn graph. It shows itself in a notebook."""

    def __init__(self, graph: Any) -> None:
        self._graph = graph
        self.svg: str = self._render("svg").decode()

    @property
    def png(self) -> bytes:
        return self._png(144, _LARGEST_PNG)

    def _png(self, dpi: int, pixels: int) -> bytes:
        self._graph.graph_attr.update(dpi=dpi, size=f"{pixels / dpi},{pixels / dpi}")
        return self._render("png")

    def _render(self, format: str) -> bytes:
        with redirect_stderr(io.StringIO()):  # pygraphviz warns of many nodes; ours are limited
            return bytes(self._graph.draw(format=format, prog="dot"))

    def save(self, path: str | os.PathLike[str]) -> None:
        content = self.png if _format(path) == ".png" else self.svg.encode()
        with replacing(os.fspath(path)) as file:
            file.write(content)

    def _repr_svg_(self) -> str:
        """JupyterLab fits a picture to its cell only if the picture has no size of its own."""
        size = re.search(r'width="(\d+)pt" height="\d+pt"', self.svg)
        return self.svg.replace(size[0], "", 1) if size and int(size[1]) > _WIDEST_IN_CELL else self.svg

    def _repr_png_(self) -> bytes:
        """For an untrusted notebook, which shows no SVG."""
        return self._png(96, 2000)

    def __repr__(self) -> str:
        return f"<Picture of {len(self._graph)} nodes: use .save(path), .svg or .png>"


def _format(path: str | os.PathLike[str]) -> str:
    suffix = Path(path).suffix.lower()
    if suffix not in (".svg", ".png"):
        raise ValueError(f"A picture's file name must end in .svg or .png, and {os.fspath(path)!r} does not.")
    return suffix


def draw(
    graph: Any = None,
    path: str | os.PathLike[str] | None = None,
    *,
    fetches: Any = None,
    feed_dict: Any = None,
    depth: int | None = None,
    added_by: Any = None,
) -> Picture:
    """Draw a graph (by default the default one), or all that some tensors and ops depend on.

    With `fetches`, what sess.run(fetches, feed_dict) would not run is greyed out; only feed_dict's keys matter.
    With `added_by`, a train op, all but what its `minimize` added to the graph is greyed out.
    With `depth`, name scopes that deep are closed into single boxes. With `path`, an .svg or .png file is written.
    """
    if path is None and isinstance(graph, str | os.PathLike) and Path(graph).suffix:
        graph, path = None, graph
    if path is not None:
        _format(path)
    if depth is not None and depth < 1:
        raise ValueError(f"depth must be at least 1, not {depth}.")
    if feed_dict and fetches is None and isinstance(graph, Graph | None):
        raise ValueError("feed_dict needs fetches: a picture shows what sess.run(fetches, feed_dict) would run.")
    if isinstance(graph, Graph | None):
        home = graph or graph_of(nest.flatten([fetches, added_by]))
        ops, targets = home.ops, []
    else:
        home = graph_of(nest.flatten(graph))
        targets = _elements(home, graph)
        ops = with_blocks(ancestors(map(op_of, targets)))
        fetches = graph if fetches is None and feed_dict else fetches
    fed = {tensor for tensor in _elements(home, list(feed_dict or ())) if isinstance(tensor, Tensor)}
    running = None if fetches is None else _running(_elements(home, fetches), fed)
    kinds = _kinds(ops, running, fed)
    if added_by is not None:
        added = _added_by(_elements(home, added_by))
        kinds |= {op: "already there" for op in ops if op.id not in added}
    picture = Picture(_diagram(ops, kinds, depth, targets))
    if path is not None:
        picture.save(path)
    return picture


def _elements(graph: Graph, things: Any) -> list[Tensor | Operation]:
    """A gradient that is None has nothing to draw, and a sparse one is drawn by its parts."""
    leaves = [leaf for leaf in nest.flatten(things) if leaf is not None]
    parts = [part for leaf in leaves for part in ((leaf.values, leaf.indices) if hasattr(leaf, "indices") else [leaf])]
    return [graph.as_graph_element(part) for part in parts]


def _is_gradient(op: Operation) -> bool:
    return bool(op.step or re.search(r"(^|/)gradients(_\d+)?/", op.name))  # dL/dy = 1 comes before the first step


def _added_by(train: list[Tensor | Operation]) -> range:
    """The ids of the ops from the start of the last backward pass behind a train op, up to that op."""
    ops = ancestors(map(op_of, train))
    losses = [y.op.id for whole in passes_of(ops) for y, _ in whole.seeds]
    if not losses:
        raise ValueError("added_by takes what minimize, apply_gradients or tf.gradients returned.")
    return range(min(op.id for op in ops if op.id > max(losses) and _is_gradient(op)), ops[-1].id + 1)


def _running(fetches: list[Tensor | Operation], fed: set[Tensor]) -> set[Operation]:
    """Ask the planner, as if every placeholder were fed."""
    inputs = [op.outputs[0] for op in ancestors(map(op_of, fetches)) if op.definition is PLACEHOLDER]
    plan = plan_run(fetches, list({*fed, *inputs}), Resources())
    used = [*plan.constants, *[value for step in plan.steps for value in step.inputs]]
    ops = {step.op for step in plan.steps} | {value.op for value in used if isinstance(value, Tensor)}
    return set(with_blocks([*ops, *map(op_of, fetches)]))


def _kinds(ops: list[Operation], running: set[Operation] | None, fed: set[Tensor]) -> dict[Operation, str]:
    kinds: dict[Operation, str] = {}
    for op in ops:
        if _is_gradient(op):
            kinds[op] = "gradient"
        elif isinstance(op.definition, VariableOpDef) or not op.outputs:
            kinds[op] = "update"
        elif not op.inputs:
            kinds[op] = "variable" if op.outputs[0].holds_cell else "input"
        else:
            kinds[op] = "update" if any(kinds.get(x.op) in ("gradient", "update") for x in op.inputs) else "forward"
    idle = {} if running is None else {op: "not run" for op in ops if op not in running}
    return kinds | idle | {tensor.op: "fed" for tensor in fed if tensor.op in kinds}


def _links(op: Operation) -> list[tuple[Operation, Tensor | None]]:
    """What an op waits for, with the tensor that is passed. Values also cross into and out of blocks."""
    passed = list(op.inputs)
    if blocks := blocks_of(op).values():
        captured = {tensor for block in blocks for tensor in block.captures}
        passed = [tensor for place, tensor in enumerate(passed) if tensor not in captured or not place]
        passed += [result for block in blocks for result in block.results if result is not None]
    elif op.block and op.definition is ARGUMENT:
        passed = [outside for outside, inside in op.block.captures.items() if inside.op is op]
    return [(tensor.op, tensor) for tensor in passed] + [(earlier, None) for earlier in op.control_inputs]


def _diagram(ops: list[Operation], kinds: Mapping[Operation, str], depth: int | None, targets: list[Any]) -> Any:
    groups: dict[str, list[Operation]] = {}  # a node is one op, or a closed scope
    for op in ops:
        groups.setdefault("/".join(op.name.split("/")[:depth]), []).append(op)
    members = sorted(groups.items(), key=lambda group: group[1][-1].id)
    node_of = {op: node for node, (_, group) in enumerate(members) for op in group}
    edges: dict[tuple[int, int, Any], tuple[Operation, Operation, Tensor | None]] = {}
    for op in ops if len(members) <= MOST_NODES else ():
        for place, (earlier, tensor) in enumerate(_links(op)):
            if earlier in node_of and node_of[earlier] != node_of[op]:
                edges.setdefault((node_of[earlier], node_of[op], None if depth else place), (earlier, op, tensor))
    check_size(len(members), len(edges), _ADVICE)
    far = too_long(len(members), [edge[:2] for edge in edges])

    graph = new_graph(len(members), fontname=_FONT, nodesep=0.2, ranksep=0.3, pad=0.15)
    graph.node_attr.update(
        shape="box", style="rounded,filled", fontname=_FONT, fontsize=11, height=0.3, margin=".1,.04"
    )
    graph.edge_attr.update(arrowsize=0.6)
    # The 2 of `x * 2` is named mul/y, but does not make mul a scope worth a box.
    owners = {name: name.rpartition("/")[0] for name, group in members if [op.definition for op in group] == [CONST]}
    owners = {name: owner for name, owner in owners.items() if owner in groups}
    scopes = scopes_of(name for name in groups if name not in owners)
    scopes |= {name: scopes.get(owner, "") for name, owner in owners.items()}
    boxes = add_boxes(graph, scopes.values(), style="rounded", color="#94a3b8", fontcolor="#475569", fontsize=11)
    losses = ancestors(y.op for whole in passes_of(ops) for y, _ in whole.seeds)  # a gradient may not need them
    names = Names({op for op in (*ops, *losses) if not op.step})
    used = {*targets, *[x for op in ops if not op.step for x in op.inputs]}
    meanings = {x: names.of_value(x) for x in names.own} | _derivatives(ops, names)
    for node, (name, group) in enumerate(members):
        present = {kinds[op] for op in group}
        is_update = sum(kinds[op] == "update" for op in group) > sum(kinds[op] == "forward" for op in group)
        present -= {"forward"} if is_update and "variable" not in present else set()
        kind = next(kind for kind in _CLOSED_SCOPE if kind in present)
        kind = "variable" if any(op.name == name and kinds[op] == "variable" for op in group) else kind
        fill, outline = _COLOURS[kind]
        title = (name if len(group) > 1 else group[0].name).removeprefix(scopes[name] + "/")
        title = name.rpartition("/")[2] if name == scopes[name] else title
        boxes[scopes[name]].add_node(
            node,
            label=_label(title, group, meanings, used, "#8190a5" if kind in _GREYED else "#475569"),
            tooltip=name,
            fillcolor=fill,
            color=outline,
            fontcolor="#8190a5" if kind in _GREYED else "#0f172a",
            peripheries=1 + (len(group) > 1),
            **{"class": kind.replace(" ", "-")},
        )
    for (tail, head, _), (earlier, op, tensor) in edges.items():
        idle = kinds[earlier] == "not run" or kinds[op] in (*_GREYED, "fed")
        colour = "#cbd5e1" if idle else _COLOURS["gradient"][1] if kinds[earlier] == "gradient" else "#64748b"
        start: int | str = tail
        if (tail, head) in far:  # the name of the source stands in for it
            start, box = f"{tail} for {head}", boxes[scopes[members[head][0]]]
            box.add_node(start, label=members[tail][0], shape="plain", style="", fontsize=9, **{"class": "mention"})
        graph.add_edge(start, head, color=colour, style="dashed" if tensor is None else "solid", tooltip=" ")
    shown = [kind for kind in _COLOURS if kind in set(kinds.values())]
    cells = "".join(f'<td bgcolor="{_COLOURS[k][0]}" color="{_COLOURS[k][1]}" border="1">{k}</td>' for k in shown)
    if cells:  # the key to the colours
        graph.graph_attr.update(label=f'<<table border="0" cellspacing="6"><tr>{cells}</tr></table>>', fontsize=10)
    return graph


def _derivatives(ops: list[Operation], names: Names) -> dict[Tensor, str]:
    """A gradient that passes through an op unchanged is dL/d of several tensors. Those with names are listed."""

    def is_named(x: Tensor) -> bool:
        return bool(x in names.own or x.variable or x.op.definition is ARGUMENT)

    def symbol(x: Tensor) -> str:
        is_captured = bool(x.op.block and x in x.op.block.source)
        return f"{'part of ' * is_captured}dL/d{names.of_value(x) if is_named(x) else x.op.name.rpartition('/')[2]}"

    labels: dict[Tensor, str] = {}
    total_of: dict[Tensor, list[Tensor]] = defaultdict(list)
    for whole in passes_of(ops):
        triples = [(y, seed, seed) for y, seed in whole.seeds]
        triples += [(s.op.inputs[at], part, s.sums[at]) for s in whole.steps for at, part in s.contributions.items()]
        labels |= {values_of(part): f"part of {symbol(x).removeprefix('part of ')}" for x, part, _ in triples}
        for x, total in {x: total for x, _, total in triples}.items():
            total_of[values_of(total)].append(x)
    for total, xs in total_of.items():
        symbols = list(dict.fromkeys(map(symbol, list(filter(is_named, xs)) or xs[:1])))
        labels[total] = " = ".join(symbols[-2:])
    return labels


def _label(title: str, group: list[Operation], meanings: Mapping[Tensor, str], used: set[Any], grey: str) -> str:
    """The op's name, what its result is to the user if that differs, and its type and shape."""
    op, detail = group[0], f"{len(group)} ops" if len(group) > 1 else group[0].type
    if len(group) == 1 and op.outputs:
        tensor = main_output(op, used, meanings)
        detail += f" {brief(tensor.known, 20) if op.definition is CONST else _shape_of(tensor)}"
        if meanings.get(tensor, title) != title:
            title = f"{meanings[tensor]} = {title}"
    return f'<{_markup(title)}<br/><font point-size="9" color="{grey}">{_markup(detail)}</font>>'


def _markup(text: str) -> str:
    """Text for one of Graphviz's HTML-like labels, in which a backslash is special too."""
    return html.escape(escaped(text).replace("\\", "\\\\")).replace("]", "&#93;")


def _shape_of(tensor: Tensor) -> str:
    return "scalar" if tensor.dims == () else dims.show(tensor.dims)  # "Mul ()" would read as a call
