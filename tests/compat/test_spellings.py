"""The spellings of TensorFlow 0.x, which 1.15 rejects, and the namespaces that only gather names."""

import pytest

import minigraph as tf

M = [[1.0, 2.0], [3.0, 4.0]]


@pytest.mark.parametrize(
    ("old", "expected"),
    [
        ("tf.mul(x=2, y=3)", 6),
        ("tf.sub(5, 3)", 2),
        ("tf.neg(2)", -2),
        ("tf.inv(4.0)", 0.25),
        ("tf.pack([[1], [2]], axis=1)", [[1, 2]]),
        ("tf.unpack(M)[1]", [3, 4]),
        ("tf.select([True, False], t=[1, 2], e=[3, 4])", [1, 4]),
        ("tf.batch_matmul(x=[M], y=[M], adj_y=True)", [[[5, 11], [11, 25]]]),
        ("tf.concat(1, [M, M])[0]", [1, 2, 1, 2]),
        ("tf.concat(1, values=[M, M])[0]", [1, 2, 1, 2]),
        ("tf.concat(concat_dim=1, values=[M, M])[0]", [1, 2, 1, 2]),
        ("tf.split(1, 2, M)[0]", [[1], [3]]),
        ("tf.split(1, 2, value=M)[0]", [[1], [3]]),
        ("tf.split(split_dim=1, num_split=2, value=M)[0]", [[1], [3]]),
        ("tf.reverse(M, [False, True])", [[2, 1], [4, 3]]),
    ],
)
def test_old_op(old, expected):
    assert tf.Session().run(eval(old)).tolist() == expected


def test_old_summaries_keep_their_tags():
    with tf.name_scope("layer"):
        tf.scalar_summary("cross entropy", 2.0)
        tf.histogram_summary("weights", M)
        tf.image_summary("input", tf.zeros([5, 2, 2, 1]), max_images=1)
        tf.scalar_summary("uncollected", 1.0, collections=[])
    summary = tf.Summary.FromString(tf.Session().run(tf.merge_all_summaries()))
    assert [value.tag for value in summary.value] == ["cross entropy", "weights", "input/image"]
    assert tf.train.SummaryWriter is tf.summary.FileWriter


def test_old_variable_functions():
    w = tf.Variable(3.0)
    sess = tf.Session()
    sess.run(tf.initialize_variables(tf.all_variables()))
    assert sess.run(w) == 3


def test_logging_obeys_its_verbosity(caplog):
    before = tf.logging.get_verbosity()
    tf.logging.set_verbosity(tf.logging.ERROR)
    tf.logging.warn("hidden")
    tf.logging.error("shown %d", 1)
    tf.logging.set_verbosity(before)
    assert caplog.messages == ["shown 1"]


def test_text_and_bytes():
    assert tf.compat.as_str(tf.compat.as_bytes("é")) == "é"
    with pytest.raises(TypeError):
        tf.compat.as_bytes(3)


def test_a_gathering_namespace_suggests_a_spelling():
    with pytest.raises(AttributeError, match=r"Did you mean tf\.linalg\.cholesky\?"):
        _ = tf.linalg.choleski
