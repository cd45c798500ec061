"""The odd but real ways in which old tutorials and answers call TensorFlow."""

import copy
import pickle

import numpy as np


def _started(tf):
    sess = tf.Session()
    sess.run([tf.global_variables_initializer(), tf.local_variables_initializer()])
    return sess


def _trained(tf, op):
    sess = _started(tf)
    for _ in range(3):
        sess.run(op)
    return {variable.name: sess.run(variable) for variable in tf.global_variables()}


def assigning_to_a_slice(tf):
    v, row = tf.Variable(np.zeros((3, 4), np.float32)), tf.constant(2)
    writes = [v[0].assign([1, 2, 3, 4]), tf.assign(v[1, -1], 5.0), v[row, ::2].assign([6, 7]), v[:, 1].assign([8] * 3)]
    sess = _started(tf)
    return [repr(write) for write in writes], [sess.run(write) for write in writes], sess.run(v)


def assigning_to_a_slice_does_not_broadcast(tf):
    write = tf.Variable([[1.0, 2.0]])[0].assign(0.0)
    try:
        return _started(tf).run(write)
    except tf.OpError:
        return "refused"


def devices_are_printed(tf):
    with tf.device("/cpu:0"):
        v = tf.Variable(1.0)
        placed = v + 1
        with tf.device(None):
            free = placed * 2
    with tf.device("/GPU:1"):
        other = tf.constant(1)
    return v.device, str(placed), repr(placed), str(placed.op), free.device, other.op.device


def dtype_attributes_of_ops(tf):
    x = tf.constant([1, 2])
    return x.op.get_attr("dtype").name, (x + x).op.get_attr("T").name


def a_name_in_place_of_a_shape(tf):
    return tf.placeholder(tf.float32, "x")


def a_copied_dtype_still_works(tf):
    copies = [copy.deepcopy({"dtype": tf.int32})["dtype"], pickle.loads(pickle.dumps(tf.float64))]
    return copies == [tf.int32, tf.float64], tf.Session().run([tf.ones([1], dtype) + 1 for dtype in copies])


def stacked_arrays_keep_their_dtype(tf):
    return tf.Session().run([tf.stack([np.ones(2), np.zeros(2)]), tf.stack((np.ones(1, np.int16),) * 2)])


def remainder_by_a_dimension(tf):
    return repr(7 % tf.zeros([4]).shape[0])


def var_list_from_a_dict(tf):
    weights, other = {"w": tf.Variable(2.0)}, tf.Variable(3.0)
    return _trained(tf, tf.train.GradientDescentOptimizer(0.1).minimize(weights["w"] * other, None, weights.values()))


def adam_with_an_int_for_beta1(tf):
    return _trained(tf, tf.train.AdamOptimizer(0.1, beta1=0, beta2=0.9).minimize(tf.Variable(2.0) ** 2))


def adam_with_numpy_settings(tf):
    return _trained(tf, tf.train.AdamOptimizer(np.float64(0.1), np.float64(0.5)).minimize(tf.Variable(2.0) ** 2))


def other_schedules(tf):
    step = tf.placeholder(tf.int64, [])
    rates = [tf.train.piecewise_constant(step, [2, 5], [1.0, 0.5, 0.1])]
    for decay in (tf.train.natural_exp_decay, tf.train.inverse_time_decay):
        rates += [decay(0.1, step, 4, 0.5), decay(0.1, step, 4, 0.5, staircase=True)]
    return [tf.Session().run(rates, {step: value}) for value in (0, 2, 3, 5, 6)]


def dependency_on_a_cond_runs_its_branch(tf):
    averages, mean = tf.train.ExponentialMovingAverage(0.5), tf.constant([4.0], name="mean")
    with tf.control_dependencies([tf.cond(tf.constant(True), lambda: averages.apply([mean]), tf.no_op)]):
        after = tf.identity(mean)
    return _trained(tf, after)


def initializers_by_name(tf):
    tf.set_random_seed(1)
    y = tf.layers.dense(tf.ones([1, 3]), 2, kernel_initializer="he_normal", bias_initializer="ones")
    z = tf.contrib.layers.linear(y, 2)
    return _started(tf).run([y, z]), [v.name for v in tf.model_variables()]


def precision_and_recall(tf):
    labels, guesses = [1, 1, 1, 0, 0], [1, 0, 0, 1, 0]
    pairs = [
        metric(labels, guesses, weights)
        for metric in (tf.metrics.precision, tf.metrics.recall)
        for weights in (None, [1.0, 2.0, 3.0, 4.0, 5.0])
    ]
    sess = _started(tf)
    return [[sess.run(tensor) for tensor in (value, update, value)] for value, update in pairs]


def calls_in_passing(tf):
    step = tf.contrib.framework.get_or_create_global_step()
    tf.train.Saver(write_version=tf.train.SaverDef.V2)
    return [
        [tf.test.gpu_device_name(), tf.test.is_gpu_available(), tf.test.is_built_with_cuda()],
        [tf.is_tensor(value) for value in (step, step + 1, np.ones(1))],
        [repr(tf.tables_initializer()), tf.moving_average_variables(), tf.Session().run(tf.lin_space(0.0, 1.0, 3))],
    ]
