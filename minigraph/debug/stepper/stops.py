"""Where to stop. `stepping` takes runs over until one reaches the place, and then hands it to a debugger."""

from __future__ import annotations

import sys
import threading
from difflib import get_close_matches
from types import FrameType
from typing import TYPE_CHECKING, Any, Self
from weakref import WeakKeyDictionary

import numpy as np

from minigraph.core import autodiff
from minigraph.core.autodiff import BackwardPass, BackwardStep
from minigraph.core.graph.graph import Operation, Tensor
from minigraph.core.graph.origin import user_line
from minigraph.core.graph.resource import Resources
from minigraph.core.ops.basic import IDENTITY
from minigraph.core.ops.state import Cell
from minigraph.core.run.request import Request
from minigraph.core.run.session import Session
from minigraph.debug.listing.file import DebugForm
from minigraph.debug.listing.lines import Line
from minigraph.debug.listing.unpruned import ops_in
from minigraph.debug.naming.names import Names
from minigraph.debug.stepper.editor import attached_editor
from minigraph.debug.text.values import brief

if TYPE_CHECKING:
    from minigraph.debug.stepper.prompt import Prompt

MOST_OPS = 20_000  # in one run; Python needs too much memory to compile a longer function
_HINTS = "  n: next op   s: into its kernel   p NAME: a value   l, ll: the source   up: your script   c: finish"


class stepping:
    """Inside this `with` block, stop in a debugger once: at the start of the first run's backward pass, or else

    at:     before the op with this name, or the one that gives this tensor, or the value called this in the source
    run:    on the Nth such run, counting from 1
    nan:    at the first op that gives a nan or an inf
    build:  inside tf.gradients, as it builds the backward graph; with `at`, in the gradient rule of that op
    """

    needs_backward = False  # pass over runs with no backward pass, where the default is to stop at their first op
    on_quit: type[BaseException] | None = None

    def __init__(self, at: Any = None, run: int = 1, nan: bool = False, build: bool = False) -> None:
        element = getattr(at, "graph_element", at)
        if not isinstance(element, str | Tensor | Operation | None):
            raise TypeError(f"`at` must be a tensor, an op or a name, not {at!r}.")
        if not isinstance(run, int) or run < 1:
            raise ValueError(f"Runs are counted from 1, so there is no run {run!r}.")
        if nan and (at is not None or run > 1 or build):
            raise ValueError("The first nan is wherever it is, so `nan` does not go with `at`, `run` or `build`.")
        if build and run > 1:
            raise ValueError("tf.gradients comes before any run, so `build` does not go with `run`.")
        self.at: str | None = element if isinstance(element, str | None) else element.name
        self.run, self.nan, self.build = run, nan, build
        self.runs = 0  # that had the place to stop at
        self.stopped = False
        self._forms: WeakKeyDictionary[Request, DebugForm | None] = WeakKeyDictionary()
        self._names: set[str] = set()  # all that `at` could have been
        self._known: dict[BackwardPass, Names] = {}
        self._prompt: Prompt | None = None
        self._running: DebugForm | None = None  # or the last to run
        self._busy = threading.Lock()

    def __enter__(self) -> Self:
        self._before = Session.interceptor
        if self.build:
            autodiff.before_each_step.append(self._before_rule)
        else:
            Session.interceptor = self._intercept
        return self

    def __exit__(self, kind: type[BaseException] | None, *exception: object) -> None:
        Session.interceptor = self._before
        if self.build:
            autodiff.before_each_step.remove(self._before_rule)
        if kind is None and not self.stopped:
            _say(f"minigraph: {self._why_no_stop()}")

    # Runs

    def _intercept(self, session: Session, request: Request, arrays: list[Any]) -> list[Any]:
        if self.stopped and not self._is_watched():
            Session.interceptor = self._before
        elif self._busy.acquire(blocking=False):  # or else this run was typed at the prompt, or is in another thread
            try:
                if request not in self._forms and not self.stopped:
                    self._forms[request] = self._form_for(request, session.resources)
                form = self._forms.get(request)
                self.runs += bool(form)
                # The forms share one file, so after the stop it belongs to the one that stopped.
                if form and self.runs >= self.run and (form is self._running or not self.stopped):
                    return self._run(form, request, arrays)
            finally:
                self._busy.release()
        return request.program(*arrays)

    def _run(self, form: DebugForm, request: Request, arrays: list[Any]) -> list[Any]:
        request.check_shapes(tuple(array.shape for array in arrays))
        if not self.nan:
            form.save()
        self._running = form
        results = form.run(arrays)
        if op := form.gave_up_at:
            _say(f"minigraph: '{op.name}' ({op.origin}) fails, but this run did not need it and went on.")
            self._forms[request] = self._form_for(request, None)
        return results

    def _form_for(self, request: Request, resources: Resources | None) -> DebugForm | None:
        """None if there is nowhere to stop in this run."""
        ops = set(ops_in(request.plan))
        if self.needs_backward and not (self.nan or self.at or any(op.step for op in ops)):
            return None
        if len(ops) > MOST_OPS:
            raise ValueError(f"This run has {len(ops):,} ops, and the debugger can show at most {MOST_OPS:,}.")
        form = DebugForm(request, resources, user_line().file)
        line = None if self.nan else self._line_to_stop_at(form.listing.lines)
        if not (line or self.nan):
            return None
        form.compile(line, self._pause, self._check if self.nan else None)
        return form

    def _line_to_stop_at(self, lines: list[Line]) -> Line | None:
        if self.at is None:
            code = [line for line in lines if line.code]
            return next((line for line in code if line.backward), code[0])
        for line in lines:
            if line.code or not line.comment:
                names = [*line.targets, *(_graph_names(line.op) if line.op else ())]
                if self.at in names:
                    return line
                self._names.update(names)
        return None

    def _pause(self) -> None:
        if not self.stopped:
            place = f"before {self.at}" if self.at else "at the start"
            frame = sys._getframe(1)
            assert self._running
            if not self.at and self._running.lines[frame.f_lineno + 1].backward:
                place += " of the backward pass"
            self._stop(f"{place}, in {self._which_run()}\n{_HINTS}", frame)

    def _check(self, *values: Any) -> None:
        if self.stopped or not any(map(_is_bad, values)):
            return
        form, frame = self._running, sys._getframe(1)
        assert form
        line = form.lines[frame.f_lineno]
        assert line.op
        inputs = form.values(line.inputs, frame)
        bad = next(value for value in values if _is_bad(value))
        what = "nan" if np.isnan(bad).any() else "inf"
        op = line.op
        report = [f"at the first {what}, in {self._which_run()}"]
        report += [f"  '{op.name}' ({op.type}) {'gave' if line.code else 'was fed'}"]
        report += [f"      {name} = {brief(value, 70)}" for name, value in zip(line.targets, values)]
        shown = [(name, value) for name, value in zip(line.inputs, inputs) if not isinstance(value, Cell)]
        report += ["  from"] * bool(shown)
        report += [f"      {name}" + f" = {brief(value, 70)}" * name.isidentifier() for name, value in shown]
        report += [f"  built {'for the gradient of the op ' if op.step else ''}at {op.origin}   {op.origin.source}"]
        form.save()
        self._stop("\n".join(report), frame, at_once=True)

    def _which_run(self) -> str:
        origin = user_line()
        return f"run {self.runs} ({origin})"

    # Building

    def _before_rule(self, step: BackwardStep) -> None:
        op = step.op
        if self.stopped:
            return
        if self.at is not None:
            if step.whole not in self._known:
                self._known[step.whole] = Names(op.graph.ops[: op.id + 1])
            names = [*_graph_names(op), *(self._known[step.whole].of_value(y) for y in op.outputs)]
            self._names.update(names)
            if self.at not in names:
                return
        rule = None if op.definition is IDENTITY else getattr(op.gradient, "__code__", None)
        report = (
            f"inside tf.gradients, in the rule for '{op.name}' ({op.type})\n"
            f"  built at {op.origin}   {op.origin.source}\n"
            "  There are no numbers yet: each line here adds ops to the graph.\n"
            "  n: next line   p grad, op.inputs: tensors   up: the loop over the ops   c: finish"
        )
        self._stop(report, sys._getframe(1), inside=rule)

    # The debugger

    def _stop(self, report: str, frame: FrameType, **how: Any) -> None:
        self.stopped = True
        _say(f"minigraph: stopped {report}")
        if editor := attached_editor():
            editor.settrace(suspend=True, stop_at_frame=frame)
        else:
            from minigraph.debug.stepper.prompt import Prompt

            self._prompt = Prompt(self.on_quit)
            self._prompt.stop(frame, **how)

    def _is_watched(self) -> bool:
        """Could a debugger still stop, at a breakpoint or a step? pdb takes its trace function away if not."""
        return bool(attached_editor()) or getattr(sys.gettrace(), "__self__", self) is self._prompt

    def _why_no_stop(self) -> str:
        if self.nan:
            return f"no op gave a nan or an inf, in {self.runs:,} run{'s' * (self.runs != 1)}."
        if self.runs >= self.run:
            return f"never stopped: {self.at or 'the backward pass'} is in a branch or loop that did not run."
        if self.runs:
            return f"never stopped: there was no run {self.run:,}, only {self.runs:,}."
        if self.at is not None and self._names:
            close = "".join(f" Did you mean '{name}'?" for name in get_close_matches(self.at, self._names, 1))
            did = "tf.gradients passed" if self.build else "ran"
            return f"never stopped: no op that {did} is called {self.at!r}.{close}"
        if self.build:
            return "never stopped: nothing called tf.gradients or minimize."
        if self.needs_backward and self.at is None:
            return "never stopped: no run had a backward pass. To stop at a forward op, use --at NAME."
        return "never stopped: nothing was run."


def _graph_names(op: Operation) -> list[str]:
    """A variable is met where it is read."""
    ops = [op] + [x.op for x in op.inputs if x.holds_cell and op.definition is IDENTITY]
    return [op.name for op in ops] + [tensor.name for op in ops for tensor in op.outputs]


def _is_bad(value: Any) -> bool:
    return isinstance(value, np.ndarray | np.generic) and value.dtype.kind == "f" and not np.isfinite(value).all()


def _say(text: str) -> None:
    sys.stdout.flush()
    print(text, file=sys.stderr, flush=True)
