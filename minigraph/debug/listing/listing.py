"""A plan as Python that reads like hand-written backprop:

# forward (model.py:12): y = tf.matmul(x, W) + b
y = x @ W + b                # (6, 4) @ (4, 3)

# backward through y (model.py:12)
d_b = d_y.sum(axis=0)        # (3,)
d_W = x.T @ d_y              # (4, 6) @ (6, 3)
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from minigraph.control_flow.plans import DRAFT
from minigraph.core.graph import dims, dtypes
from minigraph.core.graph.dims import Dims
from minigraph.core.graph.graph import Operation, Tensor
from minigraph.core.ops.arithmetic import add_v2
from minigraph.core.ops.broadcasting import UNBROADCAST
from minigraph.core.ops.state import ASSIGN
from minigraph.core.run.plan import Plan
from minigraph.core.run.transfers import CONTENTS, READ, STORE
from minigraph.debug.listing import calls as syntax
from minigraph.debug.listing.blocks import TRANSLATORS
from minigraph.debug.listing.calls import Call, Section, Value
from minigraph.debug.listing.headings import Headings
from minigraph.debug.listing.literals import array_text
from minigraph.debug.listing.statements import has_effect, needed_by, with_statements
from minigraph.debug.listing.terms import Term, Terms, repeated
from minigraph.debug.listing.translation import Translation
from minigraph.debug.listing.unpruned import ops_in
from minigraph.debug.naming.names import Names
from minigraph.ops.helpers.traits import makes_new_arrays

# The names that a listing, or a program made from one, needs for itself
_RESERVED = ["np", "sys", "run", "backprop", "FEEDS", "VARIABLES", "range", "reversed", "len", "sum", "zip", "list"]
_RESERVED += ["dict", "int", "print", "tuple", "Path"]
_WIDEST = 80  # of an expression


@dataclass(eq=False)
class Line:
    depth: int
    text: str = ""  # none for a heading, or for what only the debugger has to do
    comment: str = ""
    code: str = ""
    calls: list[Call] = field(default_factory=list)
    targets: Sequence[str] = ()
    backward: bool = False
    is_extra: bool = False  # the results do not depend on it


class Listing(Terms):
    def __init__(
        self, plan: Plan, shapes: Sequence[Dims], plain: Collection[Operation], wrapper: str, shown: Sequence[Tensor]
    ) -> None:
        """`plain` is the ops that a plain run has too, and `shown` the tensors that are known to get a statement."""
        self.ops = list(dict.fromkeys(ops_in(plan)))
        super().__init__(Names(self.ops, _RESERVED, shown), wrapper)
        self.headings = Headings(self.ops, self.names)
        translation = Translation(self.names, self.headings, TRANSLATORS)
        self.arguments = [Value(x.dtype, shape, x) for x, shape in zip(plan.arguments, shapes)]
        self.returned = translation.body(plan, self.arguments)
        end = translation.add(syntax.RETURN, plan.steps[-1].op if plan.steps else self.ops[0], self.returned, [])
        self.values, self.plain = translation.values, plain
        self.order = {call: place for place, call in enumerate(translation.calls)}
        self.places = translation.places

        waited = {before for op in self.ops for before in op.control_inputs}
        roots = [c for c in translation.calls if c.op in plain and (has_effect(c) or c.op in waited)]
        self._required = needed_by([*roots, end])
        kept = needed_by([*self._required, *filter(self._is_worth_seeing, translation.calls)])
        calls = [call for call in translation.calls if call in kept]
        self._statements = with_statements(calls, self.names, self.values)
        for call in calls:
            self._share_names(call)

        self.lines: list[Line] = []
        self.variables: dict[str, Value] = {}  # each name that holds a variable's value from before the run
        self.stores: dict[str, str] = {}  # such a name -> the name of its new value
        self.results: list[Term] = []
        self.parameters = [self.name_of(value) for value in self.arguments]
        self.texts: dict[Value, str] = {}  # of the values that are folded into a statement
        self._turns: dict[int, str] = {}  # the counter of the loops at each depth
        self._waiting: dict[Value, Term] = {}  # expressions, for the one call that uses each
        self._section = Section("")
        for call in calls:
            self._write(call)

    def _is_worth_seeing(self, call: Call) -> bool:
        losses = self.headings.seeds.values()
        is_result = [
            x.gradient_of and not call.within and x.gradient_of[1] in x.gradient_of[0].xs for x in call.outputs
        ]
        return any(is_result) or any(x.tensor in self.names.own or x.tensor in losses for x in call.outputs)

    def _share_names(self, call: Call) -> None:
        if call.definition is ASSIGN:  # a slot's new value is also used for the step
            value = call.inputs[1]
            is_nameless = not (
                value.needs_name or value.gradient_of or value.named_as or value.tensor in self.names.own
            )
            if is_nameless and value in self._statements and value.makers[0].section == call.section:
                value.named_as = call.outputs[0]
        elif call.definition is DRAFT:
            call.outputs[0].wish = f"{self.names.of_value(call.attrs['variable'].outputs[0])}_draft"
        elif call.definition in (READ, CONTENTS):
            call.outputs[0].wish = call.inputs[0].wish.removesuffix("draft") + "now"

    def line_of(self, op: Operation) -> Line | None:
        """The statement that runs an op or, if nothing is left of it, the next one."""
        visible = [line for line in self.lines if line.text and line.calls]
        if op not in self.places and not any(x.tensor is not None and x.tensor.op is op for x in self.arguments):
            return None
        later = (line for line in visible if self.order[line.calls[-1]] >= self.places.get(op, 0))
        own = (
            line for line in visible if any(call.op is op and call.definition is op.definition for call in line.calls)
        )
        return next(own, None) or next(later)

    # Statements

    def _write(self, call: Call) -> None:
        kind = call.definition
        if kind is syntax.VARIABLE:
            name = self.named[call.outputs[0]] = call.outputs[0].wish
            self.variables[name] = call.inputs[0]
            cell = Term("", self.thing(call.inputs[0].constant))
            self._line(call, "", f"{name} = {self.code(call, [cell])}")
        elif kind is syntax.ALIAS:
            self._assign(call, call.outputs, self._inputs(call)[0])
        elif kind is syntax.CARRY:
            self._carry(call)
        elif kind is STORE:
            self._store(call)
        elif kind in (*syntax.OPENERS, syntax.UNTIL, syntax.APPEND, syntax.RETURN):
            self._control(call, self._inputs(call))
        else:
            term = self._expression(call)
            if call.returns_list or call.outputs[0] in self._statements:
                self._assign(call, call.outputs, term)
            else:
                self._waiting[call.outputs[0]], self.texts[call.outputs[0]] = term, term.text

    def _inputs(self, call: Call) -> list[Term]:
        return [self._waiting.pop(value) if value in self._waiting else self.leaf(value) for value in call.inputs]

    def _expression(self, call: Call) -> Term:
        """An input gets a statement after all if it would be written twice, or would make too long a line."""
        template, inputs = self.template(call), self._inputs(call)
        folded = [place for place, term in enumerate(inputs) if term.calls]
        leaving = [place for place in repeated(template) if place in folded]
        if len(inputs) > 16:
            leaving = folded
        while True:
            for place in leaving:
                self._assign(call, [call.inputs[place]], inputs[place], inputs[place].calls[-1])
                inputs[place] = self.leaf(call.inputs[place])
                del self.texts[call.inputs[place]]
            term = self.term(call, template, inputs)
            long = [place for place in folded if inputs[place].calls and len(inputs[place].text) > _WIDEST / 4]
            if len(term.text) <= _WIDEST or not long:
                return term
            leaving = [max(long, key=lambda place: len(inputs[place].text))]

    def _assign(self, where: Call, values: Sequence[Value], term: Term, call: Call | None = None) -> None:
        call = call or where
        names = [self.name_of(x) if x.users or len(values) == 1 or x.tensor in self.names.own else "_" for x in values]
        left = ", ".join(names) if len(names) > 1 or not call.returns_list else f"[{''.join(names)}]"
        text = "" if left == term.text else f"{left} = {term.text}" if names else term.text
        if term.calls and self._adds_to(term.calls[-1], left):
            text = f"{left} += {term.parts[1].text}"
        comment = _remark(values, term) + "; a plain run skips this" * (
            call.op not in self.plain and not call.section.backward
        )
        calls = term.calls if call in term.calls[-1:] else [*term.calls, call]
        self._line(where, text, f"{left} = {term.code}", calls, comment=comment * bool(text), targets=names)

    def _adds_to(self, call: Call, name: str) -> bool:
        """`+=` changes an array, so no other name may hold it."""
        if call.definition is not add_v2.definition or not call.op.step or self.named.get(call.inputs[0]) != name:
            return False
        maker = call.inputs[0].makers[0]
        if maker.definition is syntax.ALIAS:
            (source,) = maker.inputs
            is_sum = call.inputs[0].named_as or source.named_as is call.inputs[0]  # over a loop's turns
            return bool(is_sum or (source.is_literal and array_text(source.constant)))
        return makes_new_arrays(maker.definition) or (maker.definition is UNBROADCAST and maker.is_operator)

    def _carry(self, call: Call) -> None:
        """One at a time, as long as no other new value needs the old one."""
        waiting = dict(zip(call.outputs, self._inputs(call)))
        while waiting:
            reads = [(value, term.reads) for value, term in waiting.items()]
            free = [x for x in waiting if not any(self.name_of(x) in names for y, names in reads if y is not x)]
            for value in free:
                self._assign(call, [value], waiting.pop(value))
            if not free:
                terms = waiting.values()
                text, code = ", ".join(x.text for x in terms), ", ".join(x.code for x in terms)
                self._assign(
                    call, list(waiting), Term(text, code, [inner for x in terms for inner in x.calls] + [call])
                )
                return

    def _store(self, call: Call) -> None:
        inputs = self._inputs(call)
        pairs = list(zip(call.inputs[::2], inputs[::2], inputs[1::2]))
        text = "; ".join(f"{draft.text}.value = {new.text}" for _, draft, new in pairs)
        if not call.within:
            self.stores = {self.names.of_value(cell.constant.op.outputs[0]): new.text for cell, _, new in pairs}
            text = "store_new_values()"
        self._line(call, text, self.code(call, inputs), comment="each new_x becomes the variable x" * (not call.within))

    def _control(self, call: Call, inputs: list[Term]) -> None:
        kind, texts = call.definition, [term.text for term in inputs]
        calls, code = [*(inner for term in inputs for inner in term.calls), call], self.code(call, inputs)
        if kind is syntax.IF:
            self._line(call, f"if {texts[0]}:", f"if {code}:", calls)
        elif kind is syntax.ELSE:
            self._line(call, "else:", "else:")
        elif kind is syntax.WHILE:
            self._line(call, "while True:", "while True:")
        elif kind is syntax.UNTIL and (last := self.lines[-1]).calls == [call.within]:
            last.text, last.code, last.calls = f"while {texts[0]}:", f"while {code}:", last.calls + calls
        elif kind is syntax.UNTIL:
            test = texts[0] if texts[0].isidentifier() else f"({texts[0]})"
            self._line(call, f"if not {test}: break", f"if not {code}: break", calls)
        elif kind is syntax.FOR:
            turn = self.named[call.outputs[0]] = self._turns.get(call.depth) or self._new_turn(call.depth)
            turns = f"range({call.attrs['length'] if call.attrs['length'] is not None else f'len({texts[0]})'})"
            text = f"for {turn} in {f'reversed({turns})' if call.attrs['reverse'] else turns}:"
            self._line(call, text, f"for {turn} in {code}:", calls, targets=[turn])
        elif kind is syntax.APPEND:
            start = f"{self.name_of(call.outputs[0])}.{'insert(0, ' if call.attrs['at_start'] else 'append('}"
            self._line(call, f"{start}{texts[0]})", f"{start}{inputs[0].code})", calls)
        else:
            self.results = inputs
            self._close(1)
            code = f"return [{', '.join(term.code for term in inputs)}]"
            self.lines += [Line(0), Line(1, f"return [{', '.join(texts)}]", "", code, calls)]

    def _new_turn(self, depth: int) -> str:
        self._turns[depth] = self.names.unique("turn" if "t" in self.names.taken else "t")
        return self._turns[depth]

    def _line(self, call: Call, text: str, code: str, calls: list[Call] | None = None, **more: Sequence[str]) -> None:
        self._close(call.depth)
        calls, section = calls or [call], call.section
        if call.definition is syntax.ELSE:
            self._section = section
        elif text and section != self._section:
            last = next((line for line in reversed(self.lines) if line.text), None)
            self.lines += [Line(0)] * bool(last and not last.text.endswith(":"))
            self.lines += [Line(call.depth, "", section.heading)]
            self._section = section
        extra = calls[-1] not in self._required and call.definition is not syntax.ELSE
        self.lines.append(Line(call.depth, text, code=code, calls=calls, backward=section.backward, is_extra=extra))
        vars(self.lines[-1]).update(more)

    def _close(self, depth: int) -> None:
        """A block needs a statement."""
        last = next((line for line in reversed(self.lines) if line.text), None)
        if last and last.text.endswith(":") and depth <= last.depth:
            self.lines.append(Line(last.depth + 1, "pass", code="pass"))


def listing_of(plan: Plan, shapes: Sequence[Dims], plain: Collection[Operation], wrapper: str = "") -> Listing:
    """A draft shows which values get a statement, so that the others do not use up the best names."""
    draft = Listing(plan, shapes, plain, wrapper, [])
    shown = [x.tensor for x in draft.named if x.tensor is not None and not x.tensor.op.step and not x.gradient_of]
    return Listing(plan, shapes, plain, wrapper, shown)


def _remark(values: Sequence[Value], term: Term) -> str:
    """The shapes of its one matrix product, or else of its result."""
    products = [call for call in term.calls if "transpose_a" in call.attrs]
    if len(products) == 1 and products[0].outputs[0].dims == values[0].dims:
        flips = products[0].attrs["transpose_a"], products[0].attrs["transpose_b"]
        shapes = [
            x.dims and (*x.dims[:-2], *x.dims[-2:][:: -1 if flip else 1]) for x, flip in zip(products[0].inputs, flips)
        ]
        return " @ ".join(map(dims.show, shapes))
    shown = [x for x in values if x.dtype is not dtypes.variant and x.dims is not None]
    return ", ".join(dict.fromkeys(x.summary().removeprefix("float32 ") for x in shown))
