"""The error for a TensorFlow name that minigraph lacks: what to use instead, or the spelling that was meant."""

import re
from collections.abc import Iterable

_RNN = "Use a cell from tf.nn.rnn_cell with tf.nn.dynamic_rnn, or call the cell yourself in a loop."
_MODELS = "Keras, slim and estimators are not included: build the model with tf.layers and train it with Session.run."
_IMAGES = "Read and resize images with Pillow or matplotlib, and feed the arrays."
_SPARSE = "Sparse tensors are not included: use dense ones, with tf.gather or tf.nn.embedding_lookup."
_SAVED_MODEL = "SavedModel is not included: use tf.train.Saver, or tf.graph_util.convert_variables_to_constants."
_EAGER = "minigraph is graph mode only, as TensorFlow 1 was: use tf.gradients and Session.run."
_CLUSTER = "minigraph runs in one process, on the CPU: use a plain tf.Session()."
_SUPERVISOR = "Use tf.train.MonitoredTrainingSession."
_DEBUG = "Run the script with `minigraph debug`, or use minigraph.debug."

# Advice, and the names (without "tf.") that get it.
_ADVICE = {
    _RNN: "nn.raw_rnn contrib.cudnn_rnn contrib.rnn.LSTMBlockCell contrib.rnn.LayerNormBasicLSTMCell "
    "contrib.seq2seq.dynamic_decode contrib.seq2seq.BasicDecoder contrib.legacy_seq2seq.embedding_attention_seq2seq",
    "Use tf.FIFOQueue or tf.RandomShuffleQueue.": "queue PriorityQueue io.FIFOQueue io.RandomShuffleQueue",
    _MODELS: "keras estimator feature_column contrib.keras contrib.slim python.keras contrib.learn.Estimator "
    "contrib.learn.DNNClassifier contrib.learn.DNNRegressor contrib.learn.LinearClassifier "
    "contrib.learn.LinearRegressor",
    _IMAGES: "image io.decode_image io.decode_jpeg io.decode_png",
    _SPARSE: "sparse SparseTensor SparseTensorValue sparse_placeholder sparse_tensor_to_dense "
    "sparse_tensor_dense_matmul",
    _SAVED_MODEL: "saved_model python.saved_model",
    _EAGER: "enable_eager_execution GradientTape function contrib.eager compat.v2 enable_v2_behavior",
    _CLUSTER: "distribute train.ClusterSpec train.Server train.replica_device_setter python.client.device_lib",
    _SUPERVISOR: "train.Supervisor train.SingularMonitoredSession train.SessionManager",
    "Of the layer classes, there are tf.layers.Dense and tf.layers.Conv2D. Use this layer's function in tf.layers.": (
        "layers.AveragePooling2D layers.BatchNormalization layers.Conv1D layers.Conv2DTranspose layers.Dropout "
        "layers.Flatten layers.MaxPooling1D layers.MaxPooling2D"
    ),
    "Make a table with tf.get_variable, and use tf.nn.embedding_lookup.": "contrib.layers.embed_sequence",
    _DEBUG: "python.debug add_check_numerics_ops",
    "Use tf.Print, or fetch the tensor and print its value.": "print",
    "Use tf.data.TextLineDataset with tf.decode_csv.": "data.experimental.make_csv_dataset contrib.data.CsvDataset "
    "data.experimental.CsvDataset contrib.data.make_csv_dataset",
    "Use flat_map, which reads one dataset after another.": "data.Dataset.interleave contrib.data.parallel_interleave "
    "data.experimental.parallel_interleave",
    "Pad to one length, and use tf.FixedLenFeature.": "VarLenFeature io.VarLenFeature FixedLenSequenceFeature "
    "io.FixedLenSequenceFeature train.SequenceExample train.FeatureList train.FeatureLists "
    "parse_single_sequence_example io.parse_single_sequence_example",
    "Use tf.train.AdamOptimizer, or subclass tf.train.Optimizer.": "train.FtrlOptimizer contrib.opt",
    "The optimizers are in tf.train, such as tf.train.AdamOptimizer.": "optimizers",
}

# Names in TensorFlow that are not typos, though each is one slip from a name of ours.
_LOOKALIKES = {
    "GLSTMCell", "NotDifferentiable", "SRUCell", "acosh", "asinh", "atanh", "bfloat16", "conj", "nn", "pinv", "qint16",
    "qint32", "qint8", "quint16", "quint8", "rint", "shape_n", "strings", "uint32", "uint64", "vlog",
}  # fmt: skip


def _letters(name: str) -> str:
    return name.lower().replace("_", "")


def _is_typo(typed: str, meant: str) -> bool:
    """Capitals and underscores aside, one letter is extra, missing, wrong or swapped. A digit is never a slip."""
    a, b = _letters(typed), _letters(meant)
    while a and a[:1] == b[:1]:
        a, b = a[1:], b[1:]
    one_slip = a[1:] in (b, b[1:]) or a == b[1:] or a[1::-1] + a[2:] == b
    return one_slip and re.findall(r"\d", a) == re.findall(r"\d", b)


def explain_missing(namespace: str, name: str, known: Iterable[str]) -> str:
    """Say that `namespace` (such as "tf.nn", "minigraph.nn" or "tensorflow.nn") has no `name`, and what may help."""
    path = ".".join([*namespace.split(".")[1:], name])
    lack = f"minigraph does not have tf.{path}."
    for advice, paths in _ADVICE.items():
        if path.removeprefix("compat.v1.") in paths.split():
            return f"{lack} {advice}"
    close = [word for word in known if word[0] != "_" and name not in _LOOKALIKES and _is_typo(name, word)]
    close.sort(key=lambda word: (_letters(word) != _letters(name), word[0] != name[0], word))
    if close:
        return f"{lack} Did you mean tf.{path.removesuffix(name)}{close[0]}?"
    return f"{lack} It covers the part of TensorFlow 1.15 that introductory courses use."


def missing(namespace: str, name: str, known: Iterable[str]) -> AttributeError:
    """The error for a module's `__getattr__` to raise. `known` holds the names that the module does have."""
    # Tools probe for names such as __path__ and _repr_html_ all the time, and nobody reads those errors.
    if name.startswith("_"):
        return AttributeError(f"module {namespace!r} has no attribute {name!r}")
    # With `name` set, Python does not append a suggestion of its own.
    return AttributeError(explain_missing(namespace, name, known), name=name)
