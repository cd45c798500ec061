"""A trace as one self-contained page. Everything is worked out here; page.js only shows it."""

from __future__ import annotations

import html
import json
import re
from collections import defaultdict
from collections.abc import Sequence
from importlib.resources import files
from typing import Any

import numpy as np

from minigraph.control_flow.block import Block, blocks_of
from minigraph.control_flow.cond import IF
from minigraph.core.autodiff import BackwardStep, carries_gradient
from minigraph.core.graph.graph import Operation, Tensor
from minigraph.debug.rehearsal.passes import value_of
from minigraph.debug.rehearsal.turns import Turn
from minigraph.debug.tracing.notices import Notice
from minigraph.debug.tracing.page.layout import Json, laid_out, overview
from minigraph.debug.tracing.page.nodes import Nodes
from minigraph.debug.tracing.page.values import Figures, caption, gauge, norm
from minigraph.debug.tracing.words import Words


def page(words: Words, notices: Sequence[Notice], remark: str) -> str:
    assets = files("minigraph.debug.tracing.page")
    parts = {name: assets.joinpath(f"page.{name}").read_text("utf-8") for name in ("html", "css", "js")}
    data = _Story(words).data(notices, remark)
    parts["data"] = json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")
    return re.sub(r"/\* (css|js|data) \*/", lambda slot: parts[slot[1]], parts["html"])


def framed(page: str, table: str) -> str:
    """For a notebook: the page in a frame of its own, so that its keys and styles leave the notebook's alone.

    An untrusted notebook drops the frame and the style, which uncovers the table.
    """
    style = "box-sizing: border-box; width: 100%; height: clamp(420px, 75vh, 640px); border: 1px solid #cbd5e1"
    return (
        "<style>iframe + .minigraph-table { display: none !important }</style>"
        f'<iframe title="Backpropagation" sandbox="allow-scripts" style="{style}" srcdoc="{html.escape(page)}">'
        f'</iframe><pre class="minigraph-table">{html.escape(table)}</pre>'
    )


class _Story:
    """A frame for each press of the arrow key. Its "values" and "gradients" are the captions that it changes."""

    def __init__(self, words: Words) -> None:
        self.words, self.rehearsal, self.nodes, self.figures = words, words.rehearsal, Nodes(words), Figures()
        self.frames: list[Json] = []
        self.turn = words.recording.whole
        self.told: dict[tuple[Operation | BackwardStep, Turn | None], int] = {}  # the frame that tells of each
        self.parts_seen: dict[Tensor, list[tuple[str, Any, Any]]] = {}  # a label, a contribution and the sum so far
        self.totals: dict[int, tuple[int, Any]] = {}  # for a node, the last frame to change its gradient, and that
        self.inside: dict[Block | None, list[Operation]] = defaultdict(list)
        for op in self.nodes.ops:
            self.inside[op.block].append(op)

    def data(self, notices: Sequence[Notice], remark: str) -> Json:
        self._start()
        self._go_forward()
        self._seed()
        self._go_back(self.words.steps, self.turn)
        self._end()
        nodes = [self._node(op) for op in self.nodes.ops]
        for frame in self.frames:
            for place, text in [*frame["values"].items(), *frame["gradients"].items()]:
                nodes[place]["letters"] = max(nodes[place]["letters"], len(text))
        layers = [{"name": name, "members": members} | self._gauge(members) for name, members in self.nodes.layers()]
        remark += " Branches and loops stay closed: there are too many ops to draw." * (not self.nodes.shows_blocks)
        return {
            "title": f"Backpropagation from {self.words.loss()}",
            "frames": self.frames,
            "figures": self.figures.all,
            "graph": laid_out(nodes, self.nodes.edges),
            "overview": overview(nodes, self.nodes.edges, layers),
            "notices": [self._notice(notice) for notice in notices],
            "remark": remark,
        }

    def _node(self, op: Operation) -> Json:
        kind = "variable" if op.outputs[0].holds_cell else "input" if self.nodes.is_given(op) else "op"
        type = "each turn" if op.block and op.outputs[0] in op.block.parameters else op.type.removesuffix("V2")
        name, type = (text if len(text) <= 24 else text[:23] + "…" for text in (self.words.title(op), type))
        layout = {"scope": self.nodes.scopes[op.name], "letters": max(len(name) * 1.15, len(type) * 0.86, 6)}
        return {"name": name, "type": type, "op": op.name, "kind": kind, "inBlock": bool(op.block)} | layout

    def _gauge(self, members: list[int]) -> Json:
        """The norm of the gradient of a layer's variables or, if it has none, of its result."""
        reached = [place for place in members if place in self.totals]
        chosen = [place for place in reached if self.nodes.ops[place].outputs[0].holds_cell] or reached[-1:]
        if not chosen:
            return {}
        frames, gradients = zip(*[self.totals[place] for place in chosen])
        return {"since": max(frames)} | gauge(norm(np.array(list(map(norm, gradients)))))

    def _notice(self, notice: Notice) -> Json:
        """It goes on the frame of its op, or else of the nearest branch or loop round that."""
        op, turn, shown = notice.op, notice.turn, {"kind": notice.kind, "text": notice.text}
        given = self.words.outside(op.outputs[0]).op
        if given in self.nodes.place and self.nodes.is_given(given):
            return shown | {"frame": 0, "node": self.nodes.place[given]}
        while op.outputs[0] in self.words.asides:
            op = self.words.asides[op.outputs[0]]
        while (place := self.told.get((op, turn), self.told.get((op.step or op, turn)))) is None and op.block:
            op, turn = op.block.owner, turn and turn.parent
        return shown | {"frame": place or 0, "node": self.frames[place or 0].get("node")}

    def _frame(self, phase: str, op: Operation | None, heading: str, rows: list[Json], **more: Any) -> Json:
        frame = {"phase": phase, "heading": heading, "rows": rows, "values": {}, "gradients": {}, **more}
        frame["turn"] = self.turn.labels()
        if op:
            where = {"line": str(op.origin), "source": op.origin.source[:300], "scope": self.nodes.scopes[op.name]}
            frame |= {"node": self.nodes.place[op], "detail": f"{op.type} op ‘{op.name}’", **where}
        self.frames.append(frame)
        return frame

    def _fact(self, symbol: str, value: Any, note: str = "") -> Json:
        return {"symbols": symbol, "result": self.figures.add(value, symbol), "note": note}

    def _value(self, tensor: Tensor) -> Json:
        return self._fact(self.words.name(tensor), self.words.values.get(tensor)) | {"node": self.nodes.of(tensor)}

    def _captions(self, ops: Sequence[Operation]) -> dict[int, str]:
        return {self.nodes.place[op]: caption(self.words.values.get(self.words.result(op))) for op in ops}

    def _set_gradient(self, x: Tensor, total: Any, done: bool = True) -> None:
        if (place := self.nodes.of(x)) is not None and total is not None:
            self.frames[-1]["gradients"][place] = caption(total, gradient=True) + ("" if done else " + …")
            self.totals[place] = len(self.frames) - 1, total

    # Forward

    def _start(self) -> None:
        given = list(filter(self.nodes.is_given, self.inside[None]))
        heading = "The run starts from what is fed, the variables and the constants"
        self._frame("start", None, heading, [self._value(op.outputs[0]) for op in given], values=self._captions(given))

    def _go_forward(self) -> None:
        outer = self.turn
        for op in self.inside[outer.block]:
            if not self.nodes.is_given(op) and op.outputs[0] in self.words.values:
                for turn in outer.kept.get(op, {}).values() if self.nodes.shows_blocks else ():
                    self.turn = turn
                    with self.words.looking_at(turn.values):
                        given = list(filter(self.nodes.is_given, self.inside[turn.block]))
                        tensors = [inner.outputs[0] for inner in given] + op.inputs[:1] * (op.definition is IF)
                        self._enter("forward", op, "Start", list(map(self._value, tensors)), given)
                        self._go_forward()
                self.turn = outer
                self._forward(op)

    def _enter(self, phase: str, owner: Operation, verb: str, rows: list[Json], known: list[Operation]) -> None:
        """The first frame of a turn, which wipes the captions of the turn before."""
        turn, block = self.turn, self.turn.block
        assert turn.parent and block
        heading = f"{verb} {turn.labels()[-1]}"
        before = max((place for place in turn.parent.kept[block.owner] if place < turn.place), default=0)
        if gap := turn.place - before - 1:
            first = turn.number + 1 if block.forward else before + 1
            heading += f". Turns {first:,} to {first + gap - 1:,} are" if gap > 1 else f". Turn {first:,} is"
            heading += " left out"
        blank = dict.fromkeys(self._within(owner), "")
        uses = [self.nodes.place[op] for op in known if not op.inputs]
        captions = {"values": blank | self._captions(known), "gradients": blank if phase == "backward" else {}}
        self._frame(phase, owner, heading, rows, enters=True, uses=uses, **captions)

    def _within(self, owner: Operation) -> list[int]:
        ops = [op for block in blocks_of(owner).values() for op in self.inside[block]]
        return [place for op in ops for place in (self.nodes.place[op], *self._within(op))]

    def _forward(self, op: Operation) -> None:
        words = self.words
        outputs = words.outputs(op)
        rows = list(map(self._value, outputs))
        heading = f"Compute {words.title(op)}"
        if blocks_of(op):
            heading = f"{', '.join(map(words.name, outputs))} from {self._route(op, self.turn)}"
        else:
            for row, tensor in zip(rows, outputs):
                row["symbols"] += f" = {words.formula(tensor, words.symbol).text}"
            rows[0]["numbers"] = self.figures.parts(words.formula(outputs[0], self.figures.leaf).text)
        self.told[op, self.turn] = len(self.frames)
        self.told.setdefault((op, None), len(self.frames))
        uses = self.nodes.behind(self.nodes.sources(op))
        self._frame("forward", op, heading, rows, values=self._captions([op]), uses=uses)

    def _route(self, owner: Operation, turn: Turn) -> str:
        count = turn.counts.get(owner, 0)
        if owner.definition is IF:
            return turn.kept[owner][1].labels()[-1] if count else "the branch that ran"
        return f"{count:,} turn{'s' * (count != 1)} of the loop"

    # Backward

    def _seed(self) -> None:
        words = self.words
        is_plain = all(np.all(seed == 1) for _, seed in words.seeds)
        start = "the slope of L with respect to itself is 1" if is_plain else "start from the gradient that was given"
        frame = self._frame(
            "seed", None, f"Turn round: {start}", [self._fact(f"L = {words.loss()}", words.loss_value())]
        )
        self._plant(words.seeds, "from L")
        frame |= {"node": next(iter(frame["gradients"]))} if frame["gradients"] else {}

    def _plant(self, seeds: Sequence[tuple[Tensor, Any]], label: str) -> None:
        """Put on the last frame the gradients that a pass, or a turn of one, starts from."""
        for y, seed in seeds:
            if carries_gradient(y) and seed is not None:
                seen = self.parts_seen.setdefault(y, [])
                total = seen[-1][-1] + seed if seen and isinstance(seed, np.ndarray | np.generic) else seed
                seen.append((label, seed, total))
                self.frames[-1]["rows"].append(self._fact(self.words.derivative(y), seed))
                self._set_gradient(y, total, len(seen) >= self.words.uses(y))

    def _go_back(self, steps: Sequence[BackwardStep], forward: Turn | None) -> None:
        """`forward` is the turn that this one differentiates, if that was kept."""
        outer, words = self.turn, self.words
        for step in steps:
            owner = next((op for op in words.built[step] if op in outer.counts), None)
            for turn in outer.kept[owner].values() if owner and self.nodes.shows_blocks else ():
                assert turn.block
                self.turn, twin = turn, forward and forward.kept.get(step.op, {}).get(turn.number)
                inner = [each for each in step.inner if each.op.block is turn.block.forward]
                saved = {turn.block.source[x]: turn.values[x] for x in turn.block.recalled if x in turn.values}
                with words.looking_at((twin.values if twin else saved) | turn.values):
                    self._enter("backward", step.op, "Back into", [], self.inside[turn.block.forward])
                    self.parts_seen = {x: v for x, v in self.parts_seen.items() if x.op.block is not turn.block.forward}
                    seeds = [(y, value_of(seed, words.values)) for each in inner[:1] for y, seed in each.whole.seeds]
                    self._plant(seeds, "from outside")
                    self.frames[-1]["uses"] = self.nodes.behind(y for y, _ in seeds)
                    self._go_back([each for each in inner if each.op in self.nodes.place], twin)
            self.turn = outer
            self._backward(step, self._route(owner or step.op, outer if owner else forward or outer))

    def _backward(self, step: BackwardStep, route: str) -> None:
        words, op = self.words, step.op
        symbols, numbers = words.rules(step, words.symbol, route), words.rules(step, self.figures.leaf)
        what = route if blocks_of(op) else f"{words.title(op)} = {words.formula(words.result(op), words.symbol).text}"
        self.told[step, self.turn] = len(self.frames)
        uses = self.nodes.behind(op.inputs[position] for position in step.contributions)
        rows = self._frame("backward", op, f"Back through {what}", [], uses=uses)["rows"]
        for position, contribution in step.contributions.items():
            x, part = op.inputs[position], value_of(contribution, words.values)
            total, is_captured = value_of(step.sums[position], words.values), op.block and x in op.block.source
            row: Json = {"symbols": f"{words.target(step, position)} {symbols[position]}", "node": self.nodes.of(x)}
            row["numbers"] = [] if blocks_of(op) else self.figures.parts(numbers[position])
            if part is not None:  # inside a block, what no result needs is not computed
                row["result"] = self.figures.add(part, words.derivative(x))
            rows.append(row)
            seen = self.parts_seen.setdefault(x, [])
            seen.append((f"via {words.title(op)}", part, total))
            done = len(seen) >= words.uses(x)
            if len(seen) > 1 and all(value is not None for entry in seen for value in entry):
                rows.append(self._sum(x, total, done))
            elif not done:
                row["note"] = f"part {len(seen)} of {words.uses(x)}"
            elif is_captured and op.block and op.block.parameters:
                row["note"] = "this turn’s part"
            self._set_gradient(x, total, done and not is_captured)
        rows += [] if rows else [{"symbols": "No gradient passes through this op."}]

    def _sum(self, x: Tensor, total: Any, done: bool) -> Json:
        """A tensor with several uses gets the sum of what comes back from each."""
        seen, symbol = self.parts_seen[x], self.words.derivative(x)
        terms = [part[:2] for part in seen] if len(seen) <= 3 else [("so far", seen[-2][-1]), seen[-1][:2]]
        text = " + ".join(self.figures.marked(value, label, gradient=True).text for label, value in terms)
        note = f"the sum of its {len(seen)} parts" if done else f"{len(seen)} of {self.words.uses(x)} parts so far"
        return self._fact(symbol, total, note) | {"numbers": self.figures.parts(text), "node": self.nodes.of(x)}

    def _end(self) -> None:
        words, rehearsal = self.words, self.rehearsal
        rows = [
            self._fact(words.derivative(x), value_of(gradient, words.values), reason) | {"node": self.nodes.of(x)}
            for x, gradient, reason in zip(rehearsal.xs, rehearsal.gradients, words.reasons())
        ]
        self._frame("end", None, "The gradients", rows, uses=self.nodes.behind(rehearsal.xs))
