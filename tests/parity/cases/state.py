"""Several reads and writes of one variable in one run."""

import numpy as np


def _started(tf):
    sess = tf.Session()
    sess.run(tf.global_variables_initializer())
    return sess


def a_write_to_the_result_of_a_write_runs_both(tf):
    v = tf.Variable([5.0, 5.0])
    return _started(tf).run(tf.assign_add(tf.assign(v, [0.0, 0.0]), [1.0, 1.0]))


def adam_on_an_embedding_decays_its_means(tf):
    table = tf.Variable([[3.0], [3.0], [3.0]])
    optimizer = tf.train.AdamOptimizer(0.1)
    train = optimizer.minimize(tf.reduce_sum(tf.square(tf.nn.embedding_lookup(table, [0, 1]))))
    sess = _started(tf)
    for _ in range(10):
        sess.run(train)
    return sess.run([table, optimizer.get_slot(table, "m")])


def a_use_that_depends_on_a_write_sees_it(tf):
    v = tf.Variable(1.0)
    return _started(tf).run(tf.assign_add(v, 4.0) * 0 + v)


def a_variable_converted_earlier_is_still_live(tf):
    w = tf.Variable(1.0)
    as_tensor = tf.convert_to_tensor(w)
    train = tf.train.GradientDescentOptimizer(0.1).minimize(tf.square(as_tensor - 3))
    with tf.control_dependencies([train]):
        step = w.assign(tf.clip_by_value(as_tensor, -2.0, 2.0))
    sess = _started(tf)
    return [sess.run(step) for _ in range(5)]


def clipping_beside_the_train_op_does_not_erase_the_step(tf):
    """TensorFlow races here, so only the outcome is compared."""
    w = tf.Variable(np.zeros((4, 1), "float32"))
    train = tf.train.GradientDescentOptimizer(0.01).minimize(-tf.reduce_mean(tf.tanh(tf.matmul(tf.ones([8, 4]), w))))
    clip = w.assign(tf.clip_by_value(w, -0.1, 0.1))
    sess = _started(tf)
    for _ in range(200):
        sess.run([train, clip])
    return bool(0.09 < sess.run(w).min() < 0.12)


def decay_grouped_with_the_train_op_does_not_erase_the_step(tf):
    """TensorFlow races here, so only the outcome is compared."""
    w = tf.Variable(1.0)
    step = tf.group(tf.train.GradientDescentOptimizer(0.1).minimize(tf.square(w - 3)), w.assign(w * 0.99))
    sess = _started(tf)
    for _ in range(100):
        sess.run(step)
    return bool(2.7 < sess.run(w) < 3)


def a_fed_string_comes_back_as_it_was_fed(tf):
    text, sess = tf.placeholder(tf.string), tf.Session()
    return str(sess.run(text, {text: "Hi there"})), sess.run(tf.identity(text), {text: "Hi there"})


def every_way_to_a_variable_fetches_its_last_value(tf):
    v = tf.Variable(1.0)
    first = v.assign_add(1.0)
    return _started(tf).run([first, tf.assign_add(first, 1.0), v.value(), v.read_value()])


def a_read_made_before_a_write_still_sees_it(tf):
    v = tf.Variable([1.0])
    read = v.read_value()
    with tf.control_dependencies([read]), tf.control_dependencies([v.assign([5.0])]):
        use = read * 1.5
    return _started(tf).run(use)


def a_loops_test_sees_what_its_body_wrote(tf):
    v = tf.Variable(0)

    def body(turns):
        with tf.control_dependencies([v.assign_add(2)]):
            return turns + 1

    return _started(tf).run([tf.while_loop(lambda turns: turns + v < 8, body, [0], parallel_iterations=1), v])


def a_gradient_sees_what_its_loop_wrote(tf):
    v, x = tf.Variable(1.0), tf.constant(1.0)

    def body(turn, product):
        with tf.control_dependencies([product]), tf.control_dependencies([v.assign_add(1.0)]):
            return turn + 1, product * v

    _, y = tf.while_loop(lambda turn, _: turn < 3, body, [0, x], parallel_iterations=1)
    return _started(tf).run([y, tf.gradients(y, x)])


def _writes_behind_each_result(tf, build):
    """Only those behind the result that is fetched or waited for run."""
    counts = [tf.Variable(0.0) for _ in range(3)]
    unfed = tf.placeholder(tf.float32, [])
    outside = counts[2].assign_add(unfed)
    first, _ = build(lambda: (counts[0].assign_add(1.0) * 1, counts[1].assign_add(1.0) + outside))
    sess = _started(tf)
    sess.run(first)
    sess.run(tf.group(first))
    return sess.run(counts)


def only_the_needed_writes_of_a_branch_run(tf):
    return _writes_behind_each_result(tf, lambda both: tf.cond(tf.constant(True), both, lambda: (0.0, 0.0)))


def only_the_needed_writes_of_a_loop_run(tf):
    def loop(both):
        return tf.while_loop(lambda i, a, b: i < 3, lambda i, a, b: (i + 1, *both()), [0, 0.0, 0.0])[1:]

    return _writes_behind_each_result(tf, loop)


def only_the_needed_writes_of_a_map_run(tf):
    return _writes_behind_each_result(tf, lambda both: tf.map_fn(lambda _: both(), tf.ones([2]), (tf.float32,) * 2))
