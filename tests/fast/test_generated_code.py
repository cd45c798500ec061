"""Generated code assumes nothing that a later run can change, and no text in a graph becomes code."""

import pytest

import minigraph as tf


def test_assign_may_change_a_shape_after_plans_were_specialised():
    v = tf.Variable([1.0, 2.0])
    mean, sess = tf.reduce_sum(v + [1.0]), tf.Session()
    sess.run(v.initializer)
    assert [sess.run(mean) for _ in range(4)] == [5.0] * 4
    sess.run(tf.assign(v, [[1.0], [2.0], [3.0]], validate_shape=False))
    assert [sess.run(mean) for _ in range(4)] == [9.0] * 4


def test_feeding_a_constant_that_gave_a_static_shape():
    count = tf.constant(3)
    total = tf.reduce_mean(tf.to_float(tf.range(count)) * [2.0])
    sess = tf.Session()
    assert [sess.run(total, {count: number}) for number in (3, 3, 3, 5, 1)] == [2.0, 2.0, 2.0, 4.0, 0.0]


def test_text_in_constants_survives_generated_code():
    text = "'''\"\n\\</script>é{0}"
    x = tf.placeholder(tf.string)
    sess, joined = tf.Session(), x + text
    assert {sess.run(joined, {x: text}) for _ in range(4)} == {text.encode() * 2}


def test_reshape_to_a_fed_shape_is_checked_on_every_run():
    x, sizes = tf.placeholder(tf.float32, [None]), tf.placeholder(tf.int32, [1])
    y, sess = tf.reshape(x, sizes), tf.Session()
    for _ in range(4):
        with pytest.raises(tf.errors.InvalidArgumentError, match="2 elements"):
            sess.run(y, {x: [1, 2], sizes: [7]})
