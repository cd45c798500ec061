"""A trace as one self-contained page. Everything is worked out here; page.js only shows it."""

from __future__ import annotations

import html
import json
import re
from importlib.resources import files
from typing import TYPE_CHECKING, Any

import numpy as np

from minigraph.autodiff import BackwardStep, carries_gradient
from minigraph.debug.diagram import add_boxes, check_size, new_graph, scopes_of
from minigraph.debug.figures import Figures, caption
from minigraph.debug.narration import Narrator
from minigraph.debug.sandbox import value_of
from minigraph.graph.tensor import Operation, Tensor

if TYPE_CHECKING:
    from minigraph.debug.tracing import Trace

_ADVICE = "Trace an earlier tensor or a smaller model, or print the trace instead."
_LETTER = 8.5  # the width of a letter in a node, as page.css sets it
_POINTS_PER_INCH = 72
_MOST_ROWS = 12  # equations in one frame

Json = dict[str, Any]


def page(narrator: Narrator) -> str:
    assets = files("minigraph.debug")
    parts = {name: assets.joinpath(f"page.{name}").read_text("utf-8") for name in ("html", "css", "js")}
    parts["data"] = json.dumps(_Story(narrator).data(), separators=(",", ":")).replace("<", "\\u003c")
    return re.sub(r"/\* (css|js|data) \*/", lambda slot: parts[slot[1]], parts["html"])


def for_notebook(trace: Trace) -> str:
    """The page in a frame of its own, so that its keys and styles leave the notebook's alone."""
    try:
        source = html.escape(trace.html())
    except (ImportError, ValueError) as refusal:
        return f"<pre>{html.escape(str(trace))}</pre><p>{html.escape(str(refusal))}</p>"
    style = "width: 100%; height: 640px; border: 1px solid #cbd5e1"
    return f'<iframe title="Backpropagation" sandbox="allow-scripts" style="{style}" srcdoc="{source}"></iframe>'


class _Story:
    """The graph's nodes, and a frame for each press of the arrow key."""

    def __init__(self, narrator: Narrator) -> None:
        self.narrator, self.values, self.rehearsal = narrator, narrator.values, narrator.rehearsal
        self.figures = Figures()
        stepped = {step.op for step in narrator.steps}
        self.ops = [
            op
            for op in self.rehearsal.forward
            if op in stepped or any(tensor in self.values for tensor in op.outputs)
            if op.outputs[0] not in narrator.reads and not narrator.is_literal(op.outputs[0])
        ]
        self.node = {op: place for place, op in enumerate(self.ops)}
        self.node |= {read.op: self.node[x.op] for read, x in narrator.reads.items() if x.op in self.node}
        pairs = ((self.node.get(x.op), self.node[op]) for op in self.ops for x in op.inputs)
        self.edges = list(dict.fromkeys((tail, head) for tail, head in pairs if tail is not None))
        check_size(len(self.ops), self.edges, _ADVICE)
        self.scopes = scopes_of(op.name for op in self.ops)
        self.parts_seen: dict[Tensor, list[tuple[str, Any, Any]]] = {}  # a label, a contribution and the sum so far

    def data(self) -> Json:
        narrator = self.narrator
        computed = [op for op in self.ops if not self._is_given(op) and op.outputs[0] in self.values]
        frames = [self._start(), *map(self._forward, computed), self._seed()]
        frames += [*map(self._backward, narrator.steps), self._end()]
        nodes = [self._node(op) for op in self.ops]
        for frame in frames:
            for place, text in frame.get("gradients", {}).items():
                nodes[place]["letters"] = max(nodes[place]["letters"], len(text))
        title = f"Backpropagation from {narrator.loss()}"
        return {"title": title, "frames": frames, "figures": self.figures.all, **self._layout(nodes)}

    def _is_given(self, op: Operation) -> bool:
        return not op.inputs or op.outputs[0] in self.rehearsal.feeds

    def _node(self, op: Operation) -> Json:
        name, value = self.narrator.name(op.outputs[0]), caption(self.values.get(op.outputs[0]))
        kind = "variable" if op.outputs[0].holds_cell else "input" if self._is_given(op) else "op"
        type = op.type.removesuffix("V2")
        name, type = (text if len(text) <= 24 else text[:23] + "…" for text in (name, type))
        letters = max(len(name) * 1.15, len(type) * 0.8, len(value), 6)
        return {"name": name, "type": type, "op": op.name, "kind": kind, "value": value, "letters": letters}

    # Frames

    def _frame(self, phase: str, op: Operation | None, heading: str, rows: list[Json], **more: Any) -> Json:
        if len(rows) > _MOST_ROWS:
            rows = [*rows[:_MOST_ROWS], {"symbols": f"… and {len(rows) - _MOST_ROWS} more"}]
        frame = {"phase": phase, "heading": heading, "rows": rows, **more}
        if op:
            where = {"line": str(op.origin), "source": op.origin.source[:300], "scope": self.scopes[op.name]}
            frame |= {"node": self.node[op], "detail": f"{op.type} op ‘{op.name}’", **where}
        return frame

    def _start(self) -> Json:
        given = [op for op in self.ops if self._is_given(op)]
        tensors = [op.outputs[0] for op in given]
        rows = [self._fact(self.narrator.name(tensor), self.values.get(tensor)) for tensor in tensors]
        heading = "The run starts from what is fed, the variables and the constants"
        return self._frame("start", None, heading, rows, values=[self.node[op] for op in given])

    def _fact(self, symbol: str, value: Any, note: str = "") -> Json:
        return {"symbols": symbol, "result": self.figures.add(value, symbol), "note": note}

    def _forward(self, op: Operation) -> Json:
        narrator, rows = self.narrator, []
        for tensor in op.outputs[:1] if op.type.endswith("CrossEntropyWithLogits") else op.outputs:
            name = narrator.name(tensor)
            row = self._fact(name, self.values.get(tensor))
            row["symbols"] = f"{name} = {narrator.formula(tensor, narrator.symbol).text}"
            row["numbers"] = self.figures.parts(narrator.formula(tensor, self.figures.leaf).text)
            rows.append(row)
        heading = f"Compute {narrator.name(op.outputs[0])}"
        return self._frame("forward", op, heading, rows, values=[self.node[op]], uses=self._nodes(op.inputs))

    def _nodes(self, tensors: Any) -> list[int]:
        return [self.node[tensor.op] for tensor in tensors if tensor.op in self.node]

    def _seed(self) -> Json:
        narrator = self.narrator
        rows, gradients = [self._fact(f"L = {narrator.loss()}", narrator.loss_value())], {}
        for y in filter(carries_gradient, self.rehearsal.ys):
            ones = np.ones_like(self.values[y])
            rows.append(self._fact(narrator.derivative(y), ones))
            gradients[self.node[y.op]] = caption(ones, gradient=True)
            self.parts_seen.setdefault(y, []).append(("from L", ones, ones))
        frame = self._frame("seed", None, "Turn round: the slope of L with respect to itself is 1", rows)
        return frame | {"node": self.node[self.rehearsal.ys[0].op], "gradients": gradients}

    def _backward(self, step: BackwardStep) -> Json:
        narrator, op, name = self.narrator, step.op, self.narrator.name(step.op.outputs[0])
        symbols, numbers = narrator.rules(step, narrator.symbol), narrator.rules(step, self.figures.leaf)
        rows, gradients = [], {}
        for position, contribution in step.contributions.items():
            x, part = op.inputs[position], value_of(contribution, self.values)
            total = value_of(step.sums[position], self.values)
            row = self._fact(narrator.derivative(x), part)
            row["symbols"] = f"{narrator.target(step, position)} {symbols[position]}"
            row["numbers"] = self.figures.parts(numbers[position])
            rows.append(row)
            seen = self.parts_seen.setdefault(x, [])
            seen.append((f"via {name}", part, total))
            done = len(seen) >= narrator.uses(x)
            if len(seen) > 1:
                rows.append(self._sum(x, total, done))
            elif not done:
                row["note"] = f"part 1 of {narrator.uses(x)}"
            if x.op in self.node:
                gradients[self.node[x.op]] = caption(total, gradient=True) + ("" if done else " + …")
        rows = rows or [{"symbols": "No gradient passes through this op."}]
        heading = f"Back through {name} = {narrator.formula(op.outputs[0], narrator.symbol).text}"
        uses = self._nodes(op.inputs[position] for position in step.contributions)
        return self._frame("backward", op, heading, rows, gradients=gradients, uses=uses)

    def _sum(self, x: Tensor, total: Any, done: bool) -> Json:
        """A tensor with several uses gets the sum of what comes back from each."""
        seen, symbol = self.parts_seen[x], self.narrator.derivative(x)
        terms = [part[:2] for part in seen] if len(seen) <= 3 else [("so far", seen[-2][-1]), seen[-1][:2]]
        text = " + ".join(self.figures.marked(value, label, gradient=True).text for label, value in terms)
        note = f"the sum of all {len(seen)} parts" if done else f"{len(seen)} of {self.narrator.uses(x)} parts so far"
        return self._fact(symbol, total, note) | {"numbers": self.figures.parts(text)}

    def _end(self) -> Json:
        narrator, rehearsal = self.narrator, self.rehearsal
        rows = [
            self._fact(narrator.derivative(x), value_of(gradient, self.values), reason)
            for x, gradient, reason in zip(rehearsal.xs, rehearsal.gradients, narrator.reasons())
        ]
        return self._frame("end", None, "The gradients", rows, uses=self._nodes(rehearsal.xs))

    # Layout

    def _layout(self, nodes: list[Json]) -> Json:
        """Graphviz is given only sizes, so no text of the user's passes through it."""
        graph = new_graph(len(nodes), rankdir="LR", nodesep=0.22, ranksep=0.42)
        graph.node_attr.update(shape="box", fixedsize=True, label="", height=78 / _POINTS_PER_INCH)
        boxes = add_boxes(graph, self.scopes.values(), fontsize=17, fontname="Courier", margin=12, labeljust="l")
        for place, (op, node) in enumerate(zip(self.ops, nodes)):
            node["width"], node["height"] = round(node.pop("letters") * _LETTER + 22), 78
            boxes[self.scopes[op.name]].add_node(place, width=node["width"] / _POINTS_PER_INCH)
        graph.add_edges_from(self.edges)
        layout = json.loads(graph.draw(format="json0", prog="dot"))
        _, _, width, height = _floats(layout["bb"])
        placed = {thing["name"]: thing for thing in layout["objects"]}
        for place, node in enumerate(nodes):
            x, y = _floats(placed[str(place)]["pos"])
            node["x"], node["y"] = x - node["width"] / 2, height - y - node["height"] / 2
        rectangles = []
        for scope, box in boxes.items():
            if scope:
                left, bottom, right, top = _floats(placed[box.name]["bb"])
                size = {"x": left, "y": height - top, "width": right - left, "height": top - bottom}
                rectangles.append({"scope": scope, "label": placed[box.name]["label"], **size})
        place_of = {thing["_gvid"]: thing["name"] for thing in layout["objects"]}
        edges = [
            {"from": int(place_of[edge["tail"]]), "to": int(place_of[edge["head"]]), "path": _path(edge["pos"], height)}
            for edge in layout.get("edges", ())
            if "pos" in edge
        ]
        return {"width": width, "height": height, "nodes": nodes, "edges": edges, "boxes": rectangles}


def _floats(text: str) -> list[float]:
    return [float(part) for part in text.split(",")]


def _path(spline: str, height: float) -> str:
    """Graphviz's "e,x,y x,y x,y …" is an arrow's tip and then a Bézier curve, with y running upward."""
    pairs = [_floats(point.removeprefix("e,")) for point in spline.split()]
    tip, start, *curve = [f"{x:.0f},{height - y:.0f}" for x, y in pairs]
    return f"M{start} C{' '.join(curve)} L{tip}"
