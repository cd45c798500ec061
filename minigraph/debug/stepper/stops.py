"""Where to stop. `stepping` takes runs over until one reaches the place, and then hands it to a debugger."""

from __future__ import annotations

import sys
import threading
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from types import FrameType, TracebackType
from typing import TYPE_CHECKING, Any, Self
from weakref import WeakKeyDictionary

from minigraph.core import autodiff
from minigraph.core.autodiff import BackwardPass, BackwardStep
from minigraph.core.graph import dims, errors
from minigraph.core.graph.graph import Operation, Tensor
from minigraph.core.graph.origin import user_line
from minigraph.core.graph.resource import Resources
from minigraph.core.ops.basic import IDENTITY
from minigraph.core.run.request import Request
from minigraph.core.run.session import Session
from minigraph.debug.checks.broadcasts import accidental_broadcasts
from minigraph.debug.listing.file import MODULE, DebugForm, path_for
from minigraph.debug.listing.listing import Line, Listing
from minigraph.debug.listing.runs import Runs
from minigraph.debug.listing.unpruned import ops_in
from minigraph.debug.naming.names import Names
from minigraph.debug.naming.statements import users_lines
from minigraph.debug.rehearsal.runs import CopiedStates
from minigraph.debug.stepper.editor import attached_editor
from minigraph.debug.stepper.first_nan import FirstNan
from minigraph.debug.stepper.places import graph_names, names_in, place_called
from minigraph.debug.stepper.script_names import ScriptNames
from minigraph.debug.text.values import printable

if TYPE_CHECKING:
    from minigraph.debug.stepper.prompt import Prompt

_HINTS = "  n: next statement   s: into a kernel   p NAME: a value   l, ll: the source   up: your script   c: finish"
_ROUTINE = (errors.OutOfRangeError, errors.CancelledError, errors.DeadlineExceededError)  # how input ends


@dataclass(eq=False)
class _Seen:
    """What is known of one request."""

    ops: set[Operation]
    has_place: bool = False
    count: int = 0
    runs: Runs | None = None
    form: DebugForm | None = None  # the last to run

    @cached_property
    def lines(self) -> set[tuple[str, int]]:
        return users_lines(self.ops)


class stepping:
    """Inside this `with` block, stop in a debugger once: at the start of the first run's backward pass, or else

    at:     before the op with this name, or the one that gives this tensor, or the value called this in the source
    run:    on the Nth such run, counting from 1
    nan:    at the first op that gives a nan or an inf
    build:  inside tf.gradients, as it builds the backward graph; with `at`, in the gradient rule of that op
    """

    needs_backward = False  # pass over runs with no backward pass, where the default is to stop at their first op
    stops_at_errors = False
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
        self._seen: WeakKeyDictionary[Request, _Seen] = WeakKeyDictionary()
        self._names: set[str] = set()  # all that `at` could have been
        self._known: dict[BackwardPass, Names] = {}
        self._said: set[str] = set()
        self._prompt: Prompt | None = None
        self._first_nan = FirstNan()
        self._running: _Seen | None = None  # or the last to run
        self._stepped: list[_Seen] = []  # each has a file of its own
        self._total = 0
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
        if self.stopped and not (self.stops_at_errors or self._is_watched()):
            Session.interceptor = self._before
        if not self._busy.acquire(blocking=False):  # this run was typed at the prompt, or is in another thread
            return request.program(*arrays)
        try:
            return self._run(session.resources, request, arrays)
        except errors.OpError as error:
            is_main = threading.current_thread() is threading.main_thread()
            if self.stops_at_errors and is_main and not (isinstance(error, _ROUTINE) or attached_editor()):
                self._stop_at_error(error, session.resources, request, arrays)
            raise
        finally:
            self._busy.release()

    def _run(self, resources: Resources, request: Request, arrays: list[Any]) -> list[Any]:
        if self.stopped and not self._is_watched():
            return request.program(*arrays)
        request.check_shapes(tuple(array.shape for array in arrays))
        if request not in self._seen:
            self._seen[request] = self._look_at(request, resources, arrays)
        seen = self._seen[request]
        seen.count += 1
        self.runs += seen.has_place
        self._total += 1
        if self.stopped:
            is_wanted = seen in self._stepped or bool(self._prompt and self._prompt.has_break_at(seen.lines))
        else:
            is_wanted = self.nan or (seen.has_place and self.runs >= self.run)
        return self._step_through(seen, request, resources, arrays) if is_wanted else request.program(*arrays)

    def _look_at(self, request: Request, resources: Resources, arrays: list[Any]) -> _Seen:
        seen = _Seen(set(ops_in(request.plan)))
        if self.at is None:
            seen.has_place = not self.needs_backward or any(op.step for op in seen.ops)
        elif not self.stopped:
            runs = seen.runs = Runs(request, resources)
            listing = runs.form(runs.arguments(arrays) if runs.is_fed() else None).listing
            seen.has_place = bool(place_called(self.at, listing))
            self._names.update(names_in(listing))
        return seen

    def _step_through(self, seen: _Seen, request: Request, resources: Resources, arrays: list[Any]) -> list[Any]:
        seen.runs = seen.runs or Runs(request, resources, "_check" * self.nan)
        arguments = seen.runs.arguments(arrays)
        form = seen.runs.form(arguments)
        if not form.globals:
            self._compile(form, resources)
        seen.form, self._running = form, seen
        form.place(path_for(user_line().file, [*self._stepped, seen].index(seen) + 1))
        if self._prompt:
            self._prompt.form = form
        if self.stopped or not self.nan:
            self._show()
        if self.nan and not self.stopped:
            self._first_nan.check_feeds(form, arguments)
        results = form.run(arguments)
        for op in form.skipped:
            self._say_once(f"'{op.name}' ({op.origin}) fails, but this run did not need it and went on.")
        return results

    def _compile(self, form: DebugForm, resources: Resources) -> None:
        listing = form.listing
        hooks: dict[str, Any] = {"_pause": self._pause, "_check": self._first_nan, "_stop": self._stop_if_bad}
        before: dict[Line, str] = {}
        if self.nan:
            before[place_called(None, listing, backward=False) or listing.lines[-1]] = "_stop"
        elif not self.stopped and (line := place_called(self.at, listing)):
            before[line] = "_pause"
        form.compile(hooks, before, "_stop" * self.nan)
        form.globals["__builtins__"] = ScriptNames(form, resources)
        for notice in _broadcasts(listing):
            self._say_once(notice)

    def _show(self) -> None:
        """Write the running form's file, which is its request's from now on."""
        assert self._running and self._running.form
        self._stepped += [self._running] * (self._running not in self._stepped)
        self._running.form.save()

    def _say_once(self, text: str) -> None:
        if text not in self._said:
            self._said.add(text)
            _say(f"minigraph: {text}")

    def _pause(self) -> None:
        if not self.stopped:
            assert self._running and self._running.form
            line = place_called(self.at, self._running.form.listing)
            place = f"before {self.at}" if self.at else "at the start"
            place += " of the backward pass" * bool(not self.at and line and line.backward)
            hints = "" if attached_editor() else f"\n{_HINTS}"
            self._stop(f"{place}, in {self._which_run()}{hints}", sys._getframe(1))

    def _stop_if_bad(self) -> None:
        if self.stopped or not self._first_nan.found:
            return
        assert self._running and self._running.form
        op, what, report = self._first_nan.report(self._running.form.listing)
        if self.needs_backward:
            forms = [(seen.count, seen.form) for seen in self._seen.values()]
            count = sum(count for count, form in forms if form and place_called(op.name, form.listing))
            report += f"\n  To stop just before it, use --at {op.name} --run {count}"
        self._show()
        self._stop(f"at the first {what}, in {self._which_run()}\n{report}", sys._getframe(1), at_once=True)

    def _which_run(self) -> str:
        """By the number that `run` takes."""
        has_number = self._running and self._running.has_place
        return f"{f'run {self.runs}' if has_number else 'a run with no backward pass'} ({user_line()})"

    def _stop_at_error(self, error: errors.OpError, resources: Resources, request: Request, arrays: list[Any]) -> None:
        """A run that failed has changed no variable. If it ran at full speed, run it again on copies, to see where."""
        self.stopped, failure = True, _in_listing(error)
        if not failure:
            copies = CopiedStates(resources)
            again = Request(request.graph, request.fetches, request.feeds, copies)
            try:
                self._step_through(_Seen(set()), again, copies, arrays)
            except (errors.OpError, ValueError) as repeated:
                failure = _in_listing(repeated)
        if failure:
            self._show()
            failure.tb_frame.f_globals["__builtins__"].finished = failure.tb_frame
        hint = "  p NAME: a value   l, ll: the source   up: your script   c: raise the error"
        _say(f"minigraph: stopped at an error ({user_line()})\n{error}\n{hint}")
        self._new_prompt().stop_after(failure)

    # Building

    def _before_rule(self, step: BackwardStep) -> None:
        op = step.op
        if self.stopped:
            return
        if self.at is not None:
            if step.whole not in self._known:
                self._known[step.whole] = Names(op.graph.ops[: op.id + 1])
            names = [*graph_names(op), *(self._known[step.whole].of_value(y) for y in op.outputs)]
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
            self._new_prompt().stop(frame, **how)

    def _new_prompt(self) -> Prompt:
        from minigraph.debug.stepper.prompt import Prompt

        self._prompt = Prompt(self.on_quit)
        self._prompt.form = self._running.form if self._running else None
        return self._prompt

    def _is_watched(self) -> bool:
        """Could a debugger still stop, at a breakpoint or a step? pdb takes its trace function away if not."""
        return bool(attached_editor()) or getattr(sys.gettrace(), "__self__", self) is self._prompt

    def _why_no_stop(self) -> str:
        if self.nan:
            return f"no op gave a nan or an inf, in {self._total:,} run{'s' * (self._total != 1)}."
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


def _broadcasts(listing: Listing) -> list[str]:
    def shape_of(tensor: Tensor) -> Any:
        value = listing.values.get(tensor)
        return value.dims if value and dims.is_full(value.dims) else None

    return accidental_broadcasts(listing.ops, shape_of, listing.names.of_value)


def _in_listing(error: BaseException | None) -> TracebackType | None:
    """Where a listing failed. What it raised there may be only the context of this error."""
    entry = error and error.__traceback__
    while entry and entry.tb_frame.f_globals.get("__name__") != MODULE:
        entry = entry.tb_next
    return entry or (_in_listing(error.__context__) if error else None)


def _say(text: str) -> None:
    sys.stdout.flush()
    print(printable(text), file=sys.stderr, flush=True)
