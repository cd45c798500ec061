"""debug.trace: a backward pass as a list of steps, with the numbers of one run."""

from __future__ import annotations

import copy
import html
import os
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import chain, repeat
from typing import Any, overload

from minigraph.core.autodiff import BackwardStep
from minigraph.core.graph.graph import Operation, Tensor
from minigraph.core.graph.opdef import Array
from minigraph.core.graph.operators import TensorLike
from minigraph.core.run.session import Session
from minigraph.debug.rehearsal.passes import Rehearsal, rehearse, value_of
from minigraph.debug.text.values import brief, printable
from minigraph.debug.tracing.notices import notices_of
from minigraph.debug.tracing.page.frames import framed, page
from minigraph.debug.tracing.words import Words
from minigraph.storage.files import replacing

_MOST_ROWS = 200  # steps that print(trace) shows
_WIDEST = (8, 28, 50, 44, 44)  # the columns of its table


class Step:
    """One use of the chain rule. `contributions`, `sums` and `rules` are keyed by the position of the op's input."""

    def __init__(self, record: BackwardStep, words: Words) -> None:
        self._record, self._words = record, words
        values = words.values
        self.op: Operation = record.op  # the forward op
        self.origin = record.op.origin  # the user's line: .file, .line and .source
        incoming = [value_of(grad, values) for grad in record.incoming[: len(record.op.outputs)]]
        self.incoming: Any = incoming[0] if len(incoming) == 1 else incoming  # dL/d(output), or a list of them
        self.contributions: dict[int, Array] = {at: value_of(part, values) for at, part in record.contributions.items()}
        self.sums: dict[int, Array] = {at: value_of(total, values) for at, total in record.sums.items()}

    @property
    def name(self) -> str:
        """What the user's program calls the op's result."""
        return self._words.title(self.op)

    @property
    def value(self) -> Any:
        """The op's result in the forward pass, or a list of them."""
        values = [self._words.values.get(output) for output in self.op.outputs]
        return values[0] if len(values) == 1 else values

    @cached_property
    def rules(self) -> dict[int, str]:
        """Such as "dL/dW = xᵀ · dL/dy". An input with more than one use has += instead."""
        texts = self._words.rules(self._record, self._words.symbol)
        return {at: f"{self._words.target(self._record, at)} {text}" for at, text in texts.items()}

    @property
    def rule(self) -> str:
        return "\n".join(self.rules.values()) or "no gradient passes through"

    @property
    def inner_rules(self) -> list[str]:
        """For a cond or a loop, the rules that are used inside it."""
        return self._words.inner_rules(self.op)

    def _rows(self, number: str) -> list[list[str]]:
        """Rows of the table: the incoming gradient, and then each input's part."""
        words, record = self._words, self._record
        rows = [
            [f"given {words.derivative(output)}", brief(value_of(grad, words.values)), ""]
            for output, grad in zip(self.op.outputs, record.incoming)
            if grad is not None
        ]
        rows += [[f"  inside: {rule}", "", ""] for rule in self.inner_rules]
        for at, rule in self.rules.items():
            total = brief(self.sums[at]) if words.uses(self.op.inputs[at]) > 1 else ""
            rows.append([rule, brief(self.contributions[at]), total])
        rows += [] if self.rules else [[self.rule, "", ""]]
        heads = chain([[number, f"{self.name} ({self.op.type})"], ["", str(self.origin)]], repeat(["", ""]))
        return [head + row for head, row in zip(heads, rows)]

    def __repr__(self) -> str:
        rule = "; ".join(self.rule.splitlines())
        return printable(f"<Step through {self.name} ({self.op.type}, {self.origin}): {rule}>")

    def __str__(self) -> str:
        return _table(self._rows(""))


class Trace(Sequence[Step]):
    """The steps of a backward pass in order. `gradients` is what running tf.gradients(y, xs) would give."""

    def __init__(self, rehearsal: Rehearsal, remark: str = "") -> None:
        words = Words(rehearsal)
        self._words, self._remark, self._notices = words, remark, notices_of(words)
        self.notices = [notice.text for notice in self._notices]  # accidental broadcasts, and the first inf and nan
        self.steps = [Step(record, words) for record in words.steps]
        self.gradients: list[Any] = [_own(value_of(grad, words.values)) for grad in words.rehearsal.gradients]

    def __len__(self) -> int:
        return len(self.steps)

    @overload
    def __getitem__(self, index: int) -> Step: ...
    @overload
    def __getitem__(self, index: slice) -> list[Step]: ...
    def __getitem__(self, index: int | slice) -> Step | list[Step]:
        return self.steps[index]

    def value(self, tensor: TensorLike) -> Array:
        """What a tensor or a variable was in the traced run."""
        element = self._words.rehearsal.ys[0].graph.as_graph_element(tensor)
        if not isinstance(element, Tensor) or element not in self._words.values:
            raise KeyError(f"The traced run did not compute a value for '{element.name}'.")
        return _own(self._words.values[element])

    def __str__(self) -> str:
        words, count = self._words, len(self)
        ends = _MOST_ROWS // 2
        rows: list[list[str]] = []
        for place in range(count) if count <= _MOST_ROWS else [*range(ends), -1, *range(count - ends, count)]:
            gap = [["…", f"{count - _MOST_ROWS:,} more steps", "", "", ""]]
            rows += gap if place < 0 else self.steps[place]._rows(str(place + 1))
        results = [
            f"{words.derivative(x)} = {brief(gradient, 80)}" + (f"   {reason}" if reason else "")
            for x, gradient, reason in zip(words.rehearsal.xs, self.gradients, words.reasons())
        ]
        title = f"Backward pass from L = {words.loss()} = {brief(words.loss_value())}"
        parts = [title, _table(rows) if rows else "", "\n".join(results), *self.notices]
        return printable("\n\n".join(filter(None, parts)))

    __repr__ = __str__

    def html(self) -> str:
        """One self-contained page that steps through the values and then the gradients."""
        return page(self._words, self._notices, self._remark)

    def save(self, path: str | os.PathLike[str]) -> None:
        if not os.fspath(path).lower().endswith((".html", ".htm")):  # also spares a script named by mistake
            raise ValueError(f"A page's file name must end in .html, and {os.fspath(path)!r} does not.")
        content = self.html().encode()
        with replacing(os.fspath(path)) as file:
            file.write(content)

    def _repr_html_(self) -> str:
        try:
            return framed(self.html(), str(self))
        except (ImportError, ValueError) as refusal:
            return f"<pre>{html.escape(str(self))}</pre><p>{html.escape(str(refusal))}</p>"


def _own(value: Any) -> Any:
    """Steps share their arrays, as an add passes its gradient on unchanged. A result is the user's to change."""
    return value[()] if getattr(value, "ndim", None) == 0 else copy.deepcopy(value)


def _table(rows: list[list[str]]) -> str:
    """Columns as wide as they need. After a cell that is too long for its column, the row goes on below."""
    rows = [list(map(printable, row)) for row in rows]
    header = ["step", "op and line", "rule", "value", "running sum" if any(row[4] for row in rows) else ""]
    columns = zip(zip(header, *rows), _WIDEST)
    widths = [max(len(cell) for cell in column if len(cell) <= most) for column, most in columns]
    lines = []
    for row in [header, ["-" * width for width in widths], *rows]:
        line, edge = "", 0
        for cell, width in zip(row, widths):
            if cell and len(line) >= edge > 0:
                lines.append(line)
                line = ""
            line, edge = line.ljust(edge) + cell if cell else line, edge + width + 2
        lines.append(line)
    return "\n".join(lines)


def trace(
    y: TensorLike, xs: TensorLike = None, feed_dict: Mapping[Any, Any] | None = None, session: Session | None = None
) -> Trace:
    """Run the backward pass of tf.gradients(y, xs), and keep each step. xs defaults to y's trainable variables.

    No variable or random stream moves, and the graph gains no node.
    """
    return Trace(rehearse(y, xs, feed_dict, session))
