"""`minigraph export`: a training step as a NumPy program."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from minigraph.core.autodiff import BackwardPass
from minigraph.core.graph import dtypes
from minigraph.core.graph.collections import GraphKeys
from minigraph.core.graph.graph import Tensor, ancestors, op_of
from minigraph.core.run.request import Request
from minigraph.core.run.session import Session
from minigraph.debug.listing.file import rendered
from minigraph.debug.listing.listing import Line, Listing
from minigraph.debug.naming.names import passes_of
from minigraph.debug.programs.files import write_programs
from minigraph.debug.programs.recording import Recording
from minigraph.debug.programs.source import Source
from minigraph.debug.text.values import escaped

_STEPS = 100
_PROGRAM = '''\
# One training step of {script}, written by `minigraph export`.
"""d_x is dL/dx: how fast the loss L changes with x. A comment gives shapes.

To train on the step's own batch, from the values that the script had: python FILE [STEPS]
"""

{preamble}


{function}


{feeds}

{variables}

if __name__ == "__main__":
    for {number} in range(1, 1 + int(sys.argv[1] if sys.argv[1:] else {steps})):
        {loss}, {new} = {step}(**{feeds_name}, **{variables_name})
        {variables_name}.update({new})
        print("step", {number}, "loss", {loss})
'''


def body_of(listing: Listing) -> list[Line]:
    """Without what only the debugger needs, and without the end, where the results are stored and returned."""
    lines = [line for line in listing.lines if line.text or not line.code]
    end = [line for line in lines if line.text == "store_new_values()"] + lines[-1:]
    lines = lines[: lines.index(end[0])]
    while lines and not lines[-1].text:
        lines.pop()
    return lines


def loss_text(listing: Listing, count: int) -> str:
    """What is differentiated is the sum of all the elements of the first `count` results."""
    pairs = list(zip(listing.results, listing.returned))[:count]
    return " + ".join(term.text if value.dims == () else f"np.sum({term.text})" for term, value in pairs)


def function_text(name: str, parameters: Sequence[str], lines: Sequence[Line], loss: str, items: dict[str, str]) -> str:
    signature = f"def {name}({', '.join(parameters)}):"
    if len(signature) > 120:
        signature = "\n".join([f"def {name}(", *(f"    {parameter}," for parameter in parameters), "):"])
    pairs = [f'"{key}": {value}' for key, value in items.items()]
    table = ", ".join(pairs) if len(pairs) <= 4 else "".join(f"\n        {pair}," for pair in pairs) + "\n    "
    return "\n".join([signature, *map(rendered, lines), "", f"    return {loss}, {{{table}}}"])


def export(
    whole: BackwardPass, session: Session, run: Request, arrays: list[Any], script: str, out: Path
) -> list[Path]:
    losses = [y for y, _ in whole.seeds]
    fetches = [x for x in run.fetches if not (isinstance(x, Tensor) and x.dtype is dtypes.string)]  # no summaries
    changes = [fetch for fetch in fetches if any(op.writes for op in ancestors([op_of(fetch)]))]
    # A script may look at its gradients before it first trains on them.
    trains = run.graph.get_collection(GraphKeys.TRAIN_OP)
    changes = changes or [op for op in trains if whole in passes_of(ancestors([op_of(op)]))][:1]
    gradients = [] if changes else [fetch for fetch in fetches if any(op.step for op in ancestors([op_of(fetch)]))]
    recording = Recording(session, run, arrays, [*losses, *changes, *gradients], _STEPS)
    listing, lines = recording.listing, body_of(recording.listing)
    words = {word: listing.names.unique(word) for word in ("step", "number", "new", "loss_value")}
    feeds_name, variables_name = listing.names.unique("feeds"), listing.names.unique("variables")
    loss, new = loss_text(listing, len(losses)), listing.stores

    code = "\n".join([loss, *new.values(), *(line.text for line in lines)])
    source = Source(recording, code, out.stem + "_data.npz")
    source.imports.add("import sys")
    feeds = {name: array for name, array in recording.feeds.items() if name in source.used}
    variables = recording.variables
    parameters = [*feeds, *variables, *(f"{name}=None" for name in new if name not in variables)]  # only written
    text = _PROGRAM.format(
        script=escaped(Path(script).name),
        function=function_text(words["step"], parameters, lines, loss, new),
        feeds=source.table(feeds_name, feeds),
        variables=source.table(variables_name, variables),
        preamble=source.preamble(),
        steps=_STEPS if new else 1,
        feeds_name=feeds_name,
        variables_name=variables_name,
        loss=words.pop("loss_value"),
        **words,
    )
    return write_programs({out: text}, out.with_name(source.data_file), source.stored)
