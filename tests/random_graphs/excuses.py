"""The differences from TensorFlow that are meant. Each excuse names an op and a symptom.

Where TensorFlow gives a wrong number, no pattern will do: the script is run again with that fault put into minigraph,
and the difference must then be gone.
"""

import re
from typing import NamedTuple

import minigraph

from .differences import compare
from .script import outcome

THEY, WE = r"\w+: only TensorFlow refuses", r"\w+: only minigraph refuses"
LESS = "static shape: minigraph knows less"
LOOP = r"while|fold|scan|map"


class Excuse(NamedTuple):
    """Patterns for a difference's kind, place and detail."""

    kind: str
    op: str
    symptom: str


# Neither of these can hide a wrong result. Other checks hold a static shape to what runs.
HARMLESS = {
    "static shape: minigraph knows more": "minigraph knows more of a static shape",
    "one refuses while building": "both refuse, one while building and one while running",
    "build: (Value|Type)Error for (Value|Type|Index|InvalidArgument)": "both refuse, with different types of error",
}

EXCUSES = {
    "both refuse, with different types of error": [
        Excuse("run: InvalidArgumentError for UnimplementedError", "Conv2D", "grouped convolutions"),
        Excuse("run: InvalidArgumentError for UnimplementedError", "_assign", "sliced l-value"),
    ],
    "minigraph has a kernel for a dtype that TensorFlow lacks": [
        Excuse(THEY, r"\b(diag|diag_part|matrix_\w*diag\w*)\b", "DataType (string|bool|u?int\\d+) not in list"),
    ],
    "minigraph does without a static rank or shape that TensorFlow needs": [
        Excuse(THEY, "_SvdGrad", "unknown inner matrix shape|for -: 'NoneType'|'NoneType' object is not subscriptable"),
        Excuse(THEY, r"_MatrixDiag\w*Grad|_MatrixSetDiag\w*Grad", "'NoneType' object is not subscriptable"),
        Excuse(THEY, "softmax|_UnsortedSegmentSumGrad", "for -: 'NoneType'"),
    ],
    "minigraph accepts a harmless argument that TensorFlow refuses": [
        Excuse(THEY, "softmax_cross_entropy", "Requires start <= limit"),  # a negative axis other than -1
        Excuse(THEY, "Arg(Max|Min)|concat|Switch|Gather|UnsortedSeg", "must be rank 0 but is rank 1|must be a scalar"),
        Excuse(THEY, "ones|zeros", "must be rank 1 but is rank 2"),
        Excuse(THEY, "matrix_band_part", "'num_upper' of 'MatrixBandPart' Op has type"),
        Excuse(THEY, "ScatterNd", "outermost dimension|Must have updates.shape|rank at least one"),  # a lone index
        Excuse(THEY, "ScatterNd", "at least rank 1 but is rank 0|empty output|Requested rank: 0"),
        Excuse(THEY, "GatherNd", "params is empty"),
        Excuse(THEY, "Diag", "Input must be at least rank 1, got 0"),
        Excuse(THEY, "Where", "Unhandled input dimensions: 0"),
    ],
    "minigraph handles an empty tensor that TensorFlow refuses": [
        Excuse(THEY, "TensorArray", "TensorArray has size zero"),
        Excuse(THEY, "SoftmaxCrossEntropy", "Must have at least one class"),
        Excuse(THEY, "boolean_mask", r"does not start with segment_ids.shape = \[0\]"),
        Excuse(THEY, "SegmentSum_grad", r"is not in \[0, 0\)"),
        Excuse(THEY, "TopKV2_grad", "delta != 0"),
    ],
    "TensorFlow does not check the shapes when a result is empty": [
        Excuse(WE, "BroadcastTo", r"shapes.*\b0\b"),
        Excuse(WE, "Pool|Conv2D", r"a window of \d does not fit"),
        Excuse(WE, "Conv2D", r"the images have \d channels.*float\d+ \(0,"),
    ],
    "TensorFlow works out a size from an empty axis, from a constant's values or from a second input": [
        Excuse(LESS, r"^tf.(reshape|tile|matrix_diag_part)\(", r"lost \{0\}"),
        Excuse(LESS, r"^tf.nn.softmax_cross_entropy", r"^\(None,\)"),
        Excuse(LESS, r"^tf.matrix_set_diag\(", "lost the rank"),
        Excuse(LESS, r"^tf.(arg)?sort\([^<]* <- tf.unique\(", r"^\(None,\)"),
    ],
    "a loop variable that the loss ignores has a gradient of None on one side and zeros on the other": [
        Excuse("gradient: None for zeros", rf"tf.({LOOP})", ""),
    ],
    "no gradient passes through scatter_update or a slice's assign, where TensorFlow raises": [
        Excuse(THEY, "ScatterUpdate|_assign", "No gradient defined"),
    ],
    "TensorFlow's fault: it cannot build some gradients through loops": [
        Excuse(THEY, LOOP, "b_switch was passed float|Mismatched parent frames|type=IndexedSlices.*b_switch"),
        Excuse(THEY, "f_count", "different while loops"),
        Excuse("gradient: only TensorFlow", "UnsortedSegmentSum", r"out of range \[0, 0\)"),  # sparse, after no turns
    ],
    "TensorFlow's fault: it takes a split's fed axis to be the last": [
        Excuse("static", r"^tf.split\([^<]*, n\d+, num=2\)", ""),
        Excuse(THEY, "split", "can't split axis"),
    ],
    "minigraph draws no float16 numbers, and scatters no strings or Booleans": [
        Excuse(WE, "random|truncated|dropout", "cannot draw float16"),
        Excuse(WE, "ScatterNd", "updates must be a number"),
    ],
    "minigraph's einsum, and its sort along an axis, need a static rank": [
        Excuse(WE, "einsum|sort", "needs to know how many axes"),
    ],
}

# A function that TensorFlow gets wrong -> the fault, and source that has the same one.
FAULTS = {
    "matrix_inverse": (
        "its gradient ignores adjoint",
        """def faulty_matrix_inverse(a, adjoint):
    flipped = tf.matrix_transpose(a)
    return tf.matrix_inverse(tf.stop_gradient(a - flipped) + flipped if adjoint else a, adjoint)""",
    ),
    "pad": (
        "constant_values gets no gradient",
        """def faulty_pad(x, paddings, *mode, constant_values=0):
    value = tf.stop_gradient(constant_values) if tf.is_tensor(constant_values) else constant_values
    return tf.pad(x, paddings, *mode, constant_values=value)""",
    ),
    "reduce_mean": (
        "small integers overflow",
        """def faulty_reduce_mean(x, *arguments, **options):
    mean = tf.reduce_mean(x, *arguments, **options)
    if not (x.dtype.is_integer and x.dtype.size <= 2):
        return mean
    wrapped, whole = (tf.to_int32(tf.reduce_sum(each, *arguments, **options)) for each in (x, tf.to_int32(x)))
    count = tf.maximum(tf.size(x) // tf.maximum(tf.size(mean), 1), 1)
    return tf.where(tf.equal(wrapped, whole), mean, tf.cast(wrapped / count, x.dtype))""",
    ),
}


def with_tensorflows_faults(source):
    for function, (_, definition) in FAULTS.items():
        if f"tf.{function}(" in source:
            source = definition + "\n" + source.replace(f"tf.{function}(", f"faulty_{function}(")
    return source


def _matches(excuse, difference):
    patterns = zip((f"^({excuse.kind})", excuse.op, excuse.symptom), difference)
    return all(re.search(pattern, text, re.DOTALL) for pattern, text in patterns)


def _by_pattern(difference):
    reasons = [reason for kind, reason in HARMLESS.items() if re.match(kind, difference.kind)]
    reasons += [reason for reason, excuses in EXCUSES.items() if any(_matches(each, difference) for each in excuses)]
    return reasons[0] if reasons else None


def explanation(source, difference, theirs):
    """Why the difference is meant, or None."""
    if reason := _by_pattern(difference):
        return reason
    suspects = [function for function in FAULTS if f"tf.{function}(" in source]
    if suspects and re.fullmatch("value|gradient(: None for zeros)?", difference.kind):
        left = compare(source, outcome(minigraph, with_tensorflows_faults(source)), theirs)
        if all(map(_by_pattern, left)):
            return "TensorFlow's fault in " + " or ".join(f"{function}: {FAULTS[function][0]}" for function in suspects)
    return None
