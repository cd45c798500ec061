"""A trace as one self-contained page. Everything is worked out here; page.js only shows it."""

from __future__ import annotations

import html
import json
import re
from importlib.resources import files
from typing import Any

import numpy as np

from minigraph.core.autodiff import BackwardStep, carries_gradient
from minigraph.core.graph.graph import Operation, Tensor
from minigraph.debug.pictures.graphviz import check_size, scopes_of
from minigraph.debug.rehearsal.passes import value_of
from minigraph.debug.tracing.page.layout import Json, laid_out, overview
from minigraph.debug.tracing.page.values import Figures, caption
from minigraph.debug.tracing.words import Words
from minigraph.ops.helpers.traits import traits_of

_ADVICE = "Trace an earlier tensor or a smaller model, or print the trace instead."
_MOST_ROWS = 12  # equations in one frame


def page(words: Words, remark: str) -> str:
    assets = files("minigraph.debug.tracing.page")
    parts = {name: assets.joinpath(f"page.{name}").read_text("utf-8") for name in ("html", "css", "js")}
    data = _Story(words).data() | {"remark": remark}
    parts["data"] = json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")
    return re.sub(r"/\* (css|js|data) \*/", lambda slot: parts[slot[1]], parts["html"])


def framed(page: str) -> str:
    """For a notebook: the page in a frame of its own, so that its keys and styles leave the notebook's alone."""
    style, source = "width: 100%; height: 640px; border: 1px solid #cbd5e1", html.escape(page)
    return f'<iframe title="Backpropagation" sandbox="allow-scripts" style="{style}" srcdoc="{source}"></iframe>'


class _Story:
    """The graph's nodes, and a frame for each press of the arrow key."""

    def __init__(self, words: Words) -> None:
        self.words, self.values, self.rehearsal = words, words.values, words.rehearsal
        self.figures = Figures()
        stepped = {step.op for step in words.steps}
        self.ops = [
            op
            for op in self.rehearsal.forward
            if op in stepped or any(tensor in self.values for tensor in op.outputs)
            if op.outputs[0] not in words.reads and not words.is_literal(op.outputs[0])
            if op in stepped or op.outputs[0] not in words.asides
        ]
        self.node = {op: place for place, op in enumerate(self.ops)}
        self.node |= {read.op: self.node[x.op] for read, x in words.reads.items() if x.op in self.node}
        self.edges = list(dict.fromkeys((tail, self.node[op]) for op in self.ops for tail in self._nodes(op.inputs)))
        check_size(len(self.ops), len(self.edges), _ADVICE)
        self.scopes = scopes_of(op.name for op in self.ops)
        self.parts_seen: dict[Tensor, list[tuple[str, Any, Any]]] = {}  # a label, a contribution and the sum so far

    def data(self) -> Json:
        words = self.words
        computed = [op for op in self.ops if not self._is_given(op) and op.outputs[0] in self.values]
        frames = [self._start(), *map(self._forward, computed), self._seed()]
        frames += [*map(self._backward, words.steps), self._end()]
        nodes = [self._node(op) for op in self.ops]
        for frame in frames:
            for place, text in frame.get("gradients", {}).items():
                nodes[place]["letters"] = max(nodes[place]["letters"], len(text))
        layouts = {"graph": laid_out(nodes, self.edges), "overview": overview(nodes, self.edges)}
        title = f"Backpropagation from {words.loss()}"
        return {"title": title, "frames": frames, "figures": self.figures.all, **layouts}

    def _is_given(self, op: Operation) -> bool:
        return not op.inputs or op.outputs[0] in self.rehearsal.feeds

    def _node(self, op: Operation) -> Json:
        result = self.words.result(op)
        name, value = self.words.name(result), caption(self.values.get(result))
        kind = "variable" if op.outputs[0].holds_cell else "input" if self._is_given(op) else "op"
        type = op.type.removesuffix("V2")
        name, type = (text if len(text) <= 24 else text[:23] + "…" for text in (name, type))
        layout = {"scope": self.scopes[op.name], "letters": max(len(name) * 1.15, len(type) * 0.8, len(value), 6)}
        return {"name": name, "type": type, "op": op.name, "kind": kind, "value": value} | layout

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
        rows = [self._fact(self.words.name(tensor), self.values.get(tensor)) for tensor in tensors]
        heading = "The run starts from what is fed, the variables and the constants"
        return self._frame("start", None, heading, rows, values=[self.node[op] for op in given])

    def _fact(self, symbol: str, value: Any, note: str = "") -> Json:
        return {"symbols": symbol, "result": self.figures.add(value, symbol), "note": note}

    def _forward(self, op: Operation) -> Json:
        words, rows = self.words, []
        for tensor in op.outputs[:1] if traits_of(op.definition).second_output else op.outputs:
            name = words.name(tensor)
            row = self._fact(name, self.values.get(tensor))
            row["symbols"] = f"{name} = {words.formula(tensor, words.symbol).text}"
            row["numbers"] = self.figures.parts(words.formula(tensor, self.figures.leaf).text)
            rows.append(row)
        heading = f"Compute {words.name(words.result(op))}"
        return self._frame("forward", op, heading, rows, values=[self.node[op]], uses=self._nodes(op.inputs))

    def _nodes(self, tensors: Any) -> list[int]:
        """The nodes that these tensors come from."""
        nodes = []
        for tensor in tensors:
            if tensor.op in self.node:
                nodes.append(self.node[tensor.op])
            elif tensor in self.words.asides:
                nodes += self._nodes(tensor.op.inputs)
        return nodes

    def _seed(self) -> Json:
        words = self.words
        rows, gradients = [self._fact(f"L = {words.loss()}", words.loss_value())], {}
        for y, seed in words.seeds:
            if carries_gradient(y) and seed is not None:
                seen = self.parts_seen.setdefault(y, [])
                total = seen[-1][-1] + seed if seen else seed
                seen.append(("from L", seed, total))
                rows.append(self._fact(words.derivative(y), seed))
                if y.op in self.node:
                    more = " + …" * (len(seen) < words.uses(y))
                    gradients[self.node[y.op]] = caption(total, gradient=True) + more
        is_plain = all(np.all(seed == 1) for _, seed in words.seeds)
        start = "the slope of L with respect to itself is 1" if is_plain else "start from the gradient that was given"
        frame = self._frame("seed", None, f"Turn round: {start}", rows, gradients=gradients)
        return frame | ({"node": next(iter(gradients))} if gradients else {})

    def _backward(self, step: BackwardStep) -> Json:
        words, op, result = self.words, step.op, self.words.result(step.op)
        name = words.name(result)
        symbols, numbers = words.rules(step, words.symbol), words.rules(step, self.figures.leaf)
        rows, gradients = [], {}
        for position, contribution in step.contributions.items():
            x, part = op.inputs[position], value_of(contribution, self.values)
            total = value_of(step.sums[position], self.values)
            row = self._fact(words.derivative(x), part)
            row["symbols"] = f"{words.target(step, position)} {symbols[position]}"
            row["numbers"] = self.figures.parts(numbers[position])
            rows.append(row)
            seen = self.parts_seen.setdefault(x, [])
            seen.append((f"via {name}", part, total))
            done = len(seen) >= words.uses(x)
            if len(seen) > 1:
                rows.append(self._sum(x, total, done))
            elif not done:
                row["note"] = f"part 1 of {words.uses(x)}"
            if x.op in self.node and x is words.result(x.op):
                gradients[self.node[x.op]] = caption(total, gradient=True) + ("" if done else " + …")
        rows = rows or [{"symbols": "No gradient passes through this op."}]
        heading = f"Back through {name} = {words.formula(result, words.symbol).text}"
        inside = words.inner_rules(op)
        uses = self._nodes(op.inputs[position] for position in step.contributions)
        return self._frame("backward", op, heading, rows, gradients=gradients, uses=uses, inside=inside)

    def _sum(self, x: Tensor, total: Any, done: bool) -> Json:
        """A tensor with several uses gets the sum of what comes back from each."""
        seen, symbol = self.parts_seen[x], self.words.derivative(x)
        terms = [part[:2] for part in seen] if len(seen) <= 3 else [("so far", seen[-2][-1]), seen[-1][:2]]
        text = " + ".join(self.figures.marked(value, label, gradient=True).text for label, value in terms)
        note = f"the sum of its {len(seen)} parts" if done else f"{len(seen)} of {self.words.uses(x)} parts so far"
        return self._fact(symbol, total, note) | {"numbers": self.figures.parts(text)}

    def _end(self) -> Json:
        words, rehearsal = self.words, self.rehearsal
        rows = [
            self._fact(words.derivative(x), value_of(gradient, self.values), reason)
            for x, gradient, reason in zip(rehearsal.xs, rehearsal.gradients, words.reasons())
        ]
        return self._frame("end", None, "The gradients", rows, uses=self._nodes(rehearsal.xs))
