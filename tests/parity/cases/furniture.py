"""Layer objects, one-dimensional layers, arg_scope, a variable's scatter methods and text summaries."""

import numpy as np


def _wave(*shape):
    return np.sin(np.arange(np.prod(shape), dtype=np.float32)).reshape(shape)


def _run(tf, fetches):
    sess = tf.Session()
    sess.run(tf.global_variables_initializer())
    return sess.run(fetches)


def _names(things):
    return [thing.name for thing in things]


def a_layer_object_is_named_when_first_called_and_shares_its_weights(tf):
    tf.set_random_seed(1)
    x, a, b = tf.constant(_wave(2, 3)), tf.layers.Dense(3, tf.tanh), tf.layers.Dense(2, use_bias=False)
    before = a.built, a.variables
    results = [b(x)]
    with tf.variable_scope("outer"):
        results.append(a.apply(x))
    results += [a(a(x)), b(x), tf.layers.dense(x, 1), tf.layers.Dense(1)(x)]
    found = _names(results), _names(tf.global_variables()), _names(a.trainable_weights), _names([a.kernel, a.bias])
    return before, found, a.built, a.scope_name, b.bias, _run(tf, results)


def layer_objects_with_one_name_share_only_under_reuse(tf):
    x = tf.ones([1, 2])
    layers = [
        tf.layers.Dense(1, name="out"),
        tf.layers.Dense(1, name="out"),
        tf.layers.Dense(1, name="out", _reuse=True),
    ]
    with tf.variable_scope("net"):
        results = [layer(x) for layer in layers]
    with tf.variable_scope("net", reuse=True):
        layers.append(tf.layers.Dense(1, name="out"))
        layers[-1](x)
    return [layer.kernel.name for layer in layers], _names(results)


def a_convolution_object_is_penalised_once(tf):
    tf.set_random_seed(1)
    layer = tf.layers.Conv2D(2, 2, 2, "same", activation=tf.nn.relu, kernel_regularizer=tf.nn.l2_loss)
    frozen = tf.layers.Conv2D(1, 1, trainable=False)
    results = [layer(tf.constant(_wave(1, 3, 3, 2))), frozen(layer(tf.constant(_wave(2, 4, 2, 2))))]
    penalties = tf.losses.get_regularization_losses()
    return _names(frozen.weights), frozen.trainable_variables, _names(results), _run(tf, [results, penalties])


def a_layer_object_refuses_another_width(tf):
    layer = tf.layers.Dense(1)
    layer(tf.ones([1, 2]))
    layer(tf.ones([1, 3]))


def conv1d_values_and_gradients(tf):
    x, w = tf.constant(_wave(2, 7, 2)), tf.constant(_wave(3, 2, 2))
    results = [tf.nn.conv1d(x, w, 2, "SAME"), tf.nn.conv1d(input=x, filters=w, stride=[1, 3, 1], padding="VALID")]
    return _names(tf.get_default_graph().get_operations()), _run(tf, [results, tf.gradients(results, [x, w])])


def layers_over_sequences(tf):
    tf.set_random_seed(1)
    x = tf.constant(_wave(2, 7, 2))
    results = [tf.layers.conv1d(x, 2, 3, padding=side, dilation_rate=2) for side in ("causal", "same", "valid")]
    results += [tf.layers.conv1d(x, 1, [2], 2, activation=tf.nn.relu), tf.layers.max_pooling1d(x, 3, 2, "same")]
    return _names(tf.global_variables()), [str(y.shape) for y in results], [y + 4 for y in _run(tf, results)]


def arg_scopes_nest_and_can_be_used_again(tf):
    arg_scope = tf.contrib.framework.arg_scope

    @tf.contrib.framework.add_arg_scope
    def given(a=0, b=0):
        return a, b

    with arg_scope([given], a=1, b=1):
        with arg_scope([given], b=2) as inner:
            seen = [given(), given(a=3)]
        seen.append(given())
    with arg_scope([given], a=9), arg_scope(inner):
        seen.append(given())
    return seen, given()


def contrib_layers_obey_arg_scope(tf):
    tf.set_random_seed(1)
    layers, arg_scope = tf.contrib.layers, tf.contrib.framework.arg_scope
    with arg_scope([layers.conv2d, layers.fully_connected], activation_fn=tf.tanh, normalizer_fn=layers.batch_norm):
        with arg_scope([layers.batch_norm], is_training=False):
            y = layers.conv2d(tf.constant(_wave(2, 3, 3, 1)), 2, 2)
        with arg_scope([layers.max_pool2d], stride=1), arg_scope([layers.dropout], is_training=False):
            y = layers.dropout(layers.flatten(layers.max_pool2d(y, 2)))
        y = layers.fully_connected(y, 2, normalizer_fn=None)
    return _names(tf.global_variables()), _run(tf, y)


def arg_scope_refuses_a_plain_function(tf):
    with tf.contrib.framework.arg_scope([tf.layers.dense], units=1):
        pass


def scatter_methods(tf):
    v, rows = tf.Variable(_wave(3, 2)), tf.IndexedSlices(tf.constant(_wave(2, 2)), tf.constant([2, 0]))
    sess = tf.Session()
    sess.run(v.initializer)
    return [sess.run(write(rows)) for write in (v.scatter_add, v.scatter_update, v.scatter_sub)]


def scatter_methods_want_indexed_slices(tf):
    tf.Variable([1.0]).scatter_add([1.0])


def text_summaries(tf):
    summaries = [tf.summary.text("a note", tf.constant("hi")), tf.summary.text("table", tf.constant([["a", "b"]]))]
    return _names(summaries), _run(tf, tf.summary.merge_all())


def a_text_summary_refuses_numbers(tf):
    tf.summary.text("n", tf.constant(1))
