"""Telling TensorFlow's answer from a race, and comparing minigraph with the answer."""

import numpy as np

import minigraph

from ..random_graphs.checks import FORMS
from ..random_graphs.script import attempt
from .training import Training

TOLERANCE = 5e-5  # as a share of an array's largest value, since some slots are tiny
ROUNDING = 1e-7


def differences(history, answer):
    for name in sorted(history.keys() | answer.keys()):
        if name not in history or name not in answer:
            yield f"{name} is {'extra' if name in history else 'missing'}"
            continue
        value, wanted = history[name], answer[name]
        if (value.dtype, value.shape) != (wanted.dtype, wanted.shape):
            yield f"{name} is {value.dtype}{value.shape}, not {wanted.dtype}{wanted.shape}"
            continue
        errors = np.abs(value - wanted)
        if not errors.max() <= TOLERANCE * np.abs(wanted).max() + ROUNDING:  # so nan never agrees
            worst = errors.argmax()
            yield f"{name} has {value.flat[worst]:.7g}, not {wanted.flat[worst]:.7g}"


def agreed(histories):
    """The history that every run gave, or None if they raced."""
    first, *others = histories
    return None if any(list(differences(other, first)) for other in others) else first


def answer_in(outcome):
    """What kind of program TensorFlow found it to be, and the history that minigraph must give, if there is one."""
    if "refused" in outcome:
        return "refused by TensorFlow", None
    usual = agreed(outcome["as written"])
    if "by the rules" not in outcome:
        return ("ordered" if usual else "ordered, yet TensorFlow raced"), usual
    answer = agreed(outcome["by the rules"])
    if not answer:
        return "unordered, and TensorFlow raced even when given the order", None
    if not usual:
        return "unordered, and TensorFlow raced", answer
    steady = "against" if list(differences(usual, answer)) else "with"
    return f"unordered, and TensorFlow was steady {steady} the rules", answer


def faults(source, answer):
    """How minigraph differs from the answer, in the walked form, in the fast one and in the debugger's."""
    training = attempt(Training, minigraph, source)
    found = []
    for form in ("walked", "specialised", "debug"):
        with FORMS[form]():
            history = training if isinstance(training, dict) else attempt(training.history)
        problems = [f"{history}"] if "refused" in history else differences(history, answer)
        found += [f"{form}: {problem}" for problem in problems]
    return found
