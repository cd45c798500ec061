"""Comparing what minigraph and TensorFlow made of a script, and the differences that are meant."""

import re
from typing import NamedTuple

import numpy as np

from minigraph.graph import dims

TOLERANCE = {"float16": 2e-2, "float32": 1e-4, "float64": 1e-9}


class Difference(NamedTuple):
    kind: str
    detail: str  # a refusal's message, or the line that gave different results


def refused(part):
    return "refused" in part


def same_values(ours, theirs, dtypes):
    ours, theirs = np.asarray(ours), np.asarray(theirs)
    if (ours.dtype, ours.shape) != (theirs.dtype, theirs.shape):
        return False
    if ours.dtype.kind != "f":
        return np.array_equal(ours, theirs)
    tolerance = max(TOLERANCE.get(dtype, 0) for dtype in [*dtypes, ours.dtype.name])
    scale = np.abs(theirs[np.isfinite(theirs)]).max(initial=1)
    return np.allclose(ours.astype(float), theirs.astype(float), tolerance, tolerance * float(scale), equal_nan=True)


def line_of(source, name):
    found = re.search(rf"^{name.split('[')[0]} = (.*)", source, re.MULTILINE)
    return found[1] if found else name


def _refusals(stage, ours, theirs):
    if refused(ours) and refused(theirs):
        if ours["refused"] != theirs["refused"]:
            yield Difference(f"{stage}: {ours['refused']} for {theirs['refused']}", theirs["message"])
    elif refused(ours):
        yield Difference(f"{stage}: only minigraph refuses", ours["message"])
    else:
        yield Difference(f"{stage}: only TensorFlow refuses", theirs["message"])


def _static(source, ours, theirs):
    for name, (dtype, shape) in theirs.items():
        our_dtype, our_shape = ours.get(name, (None, None))
        our_shape, shape = (None if sizes is None else tuple(sizes) for sizes in (our_shape, shape))
        if our_dtype != dtype or not dims.compatible(our_shape, shape):
            kind = "static dtype or shape"
        elif dims.merge(our_shape, shape) != our_shape:
            kind = "static shape: minigraph knows less"
        elif our_shape != shape:
            kind = "static shape: minigraph knows more"
        else:
            continue
        yield Difference(kind, f"{line_of(source, name)} is {our_dtype} {our_shape}, not {dtype} {shape}")
        return  # the later lines inherit it


def _values(source, ours, theirs):
    dtypes = re.findall(r"float\d\d", source)
    for name, value in theirs.items():
        if not same_values(ours[name], value, dtypes):
            yield Difference("value", f"{line_of(source, name)} gives {ours[name]!r}, not {value!r}")
            return


def _gradients(source, ours, theirs):
    dtypes = re.findall(r"float\d\d", source)
    for name in sorted({*ours, *theirs}):
        mine, other = ours.get(name), theirs.get(name)
        if mine is None or other is None:
            zeros = not np.any(other if mine is None else mine)
            yield Difference("gradient: None for zeros" if zeros else "gradient", f"{name}: {mine!r}, not {other!r}")
        elif not same_values(mine, other, dtypes):
            yield Difference("gradient", f"{name}: {mine!r}, not {other!r}")


def compare(source, ours, theirs):
    """Each way in which two outcomes differ."""
    if refused(ours) and refused(theirs) and "built" not in theirs:  # TensorFlow built it, but could not start it
        yield Difference("one refuses while building, the other while running", ours["message"])
        return
    if refused(ours) and refused(theirs) and ours["built"] != theirs["built"]:
        ours, theirs = (ours, {}) if ours["built"] < theirs["built"] else ({}, theirs)
    if refused(ours) != refused(theirs):
        refusal, other = (ours, theirs) if refused(ours) else (theirs, ours)
        if other and refused(other["runs"][0]):
            yield Difference("one refuses while building, the other while running", refusal["message"])
            return
    if refused(ours) or refused(theirs):
        yield from _refusals("build", ours, theirs)
        return
    yield from _static(source, ours["static"], theirs["static"])
    stages = [("run", *pair) for pair in zip(ours["runs"], theirs["runs"])]
    stages += [("run", ours["effects"], theirs["effects"]), ("gradient", ours["gradients"], theirs["gradients"])]
    for stage, mine, other in stages:
        if refused(mine) or refused(other):
            found = list(_refusals(stage, mine, other))
        else:
            found = list((_values if stage == "run" else _gradients)(source, mine, other))
        yield from found
        if found or refused(ours["runs"][0]):
            return


THEY, WE = r"\w+: only TensorFlow refuses", r"\w+: only minigraph refuses"
LESS = "static shape: minigraph knows less"
FED_SPLIT = r"tf.split\(\w[^\n]*, n\d+, num=2"

# The reason -> the ways that it shows, as patterns for (the kind, the detail, the script).
EXPLAINED = {
    "minigraph knows more of a static shape": [("static shape: minigraph knows more", "", "")],
    "both refuse, one while building and one while running": [("one refuses while building", "", "")],
    "both refuse, with different types of error": [
        ("build: (Value|Type)Error for (Value|Type|Index|InvalidArgument)Error", "", ""),
        ("run: InvalidArgumentError for UnimplementedError", "grouped convolutions|sliced l-value", ""),
    ],
    "minigraph has a kernel for a dtype that TensorFlow lacks": [(THEY, "not in list of allowed|No OpKernel", "")],
    "minigraph does without a static rank or shape that TensorFlow needs": [
        (THEY, "for -: 'NoneType'|'NoneType' object is not subscriptable|unknown inner matrix shape", ""),
    ],
    "minigraph accepts a harmless argument that TensorFlow refuses": [
        (THEY, "Requires start <= limit.*softmax_cross", ""),  # a negative axis other than -1
        (THEY, r"must be rank 0 but is rank 1 for '\S*(Arg|concat|Switch|Gather|UnsortedSeg)", ""),  # [n] for n
        (THEY, "'num_upper' of 'MatrixBandPart' Op has type", ""),  # a Python int with an int32 tensor
        (THEY, "ScatterNd|node GatherNd", r"_nd\("),  # a lone index, or an empty one
        (
            THEY,
            r"(dim|axis) must be a scalar|\(1,\) must have rank 0|must be rank 1 but is rank 2 for '\S*(ones|zeros)",
            "",
        ),  # [n] for n
        (THEY, "Input must be at least rank 1, got 0.*Diag", ""),
        (THEY, "WhereOp : Unhandled input dimensions: 0", ""),
    ],
    "minigraph handles an empty tensor that TensorFlow refuses": [
        (THEY, "TensorArray has size zero|Must have at least one class", ""),
        (THEY, r"does not start with segment_ids.shape = \[0\].*boolean_mask", ""),
        (THEY, r"is not in \[0, 0\).*SegmentSum_grad|delta != 0.*TopKV2_grad", ""),
    ],
    "TensorFlow does not check the shapes when a result is empty": [
        (WE, r"\(BroadcastTo\): shapes.*\b0\b|(Pool|Conv2D)\): a window of \d does not fit", ""),
        (WE, r"the images have \d channels.*float\d+ \(0,", ""),
    ],
    "TensorFlow works out a size from an empty axis, from a constant's values or from a second input": [
        (LESS, r"^tf.(reshape|tile|matrix_diag_part|matrix_set_diag|nn.softmax_cross_entropy)", ""),
        (LESS, "", r"tf.(unique|where|boolean_mask)\("),
    ],
    "a loop variable that the loss ignores has a gradient of None on one side and zeros on the other": [
        ("gradient: None for zeros", "", r"while_loop|fold|scan|map_fn"),
    ],
    "no gradient passes through scatter_update or a slice's assign, where TensorFlow raises": [
        (THEY, "No gradient.*(ScatterUpdate|StridedSliceAssign)", ""),
    ],
    "minigraph computes all that a cond or loop captures, even for a result that is not used": [
        ("run: only minigraph", r"^Cannot run '\w+/[^']*' \(\w+\): shapes", r"\n +t\d+ = tf.(cond|while_loop)"),
    ],
    "TensorFlow's fault: it cannot build some gradients through loops": [
        (THEY, "b_switch was passed float|Mismatched parent frames|type=IndexedSlices.*b_switch", ""),
        (THEY, "'group_deps' has been marked as not fetchable", "svd"),  # its failed gradient never leaves the loop
        (THEY, "gradients/f_count.*different while loops", ""),
        ("gradient: only TensorFlow", r"out of range \[0, 0\)", "while_loop"),  # a sparse gradient after no turns
    ],
    "TensorFlow's fault: it takes a split's fed axis to be the last": [
        ("static", "^" + FED_SPLIT, ""),
        (THEY, "Incompatible shapes|size-incompatible|can't split axis", FED_SPLIT),
    ],
    "TensorFlow's fault: the gradient of matrix_inverse ignores adjoint": [
        ("gradient$", "", r"matrix_inverse[^\n]*, True\)"),
    ],
    "TensorFlow's fault: pad gives constant_values no gradient": [("gradient", "", "constant_values=[xtp]")],
    "TensorFlow's fault: a mean of small integers overflows": [("value", r"^tf.reduce_mean.*(uint8|int16)", "")],
    "minigraph draws no float16 numbers, and scatters no strings or Booleans": [
        (WE, r"cannot draw float16|\(ScatterNd\): updates must be a number", ""),
    ],
    "minigraph's einsum, and its sort along an axis, need a static rank": [(WE, "needs to know how many axes", "")],
}


def explanation(source, difference):
    for reason, ways in EXPLAINED.items():
        for kind, detail, script in ways:
            patterns = zip((f"^({kind})", detail, script), (*difference, source))
            if all(re.search(pattern, text, re.DOTALL) for pattern, text in patterns):
                return reason
    return None
