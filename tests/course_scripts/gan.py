"""A GAN that learns a one-dimensional Gaussian. The discriminator is used twice."""

import numpy as np
import tensorflow as tf

np.random.seed(42)
tf.set_random_seed(42)


def linear(inputs, output_dim, scope=None, stddev=1.0):
    with tf.variable_scope(scope or "linear"):
        w = tf.get_variable(
            "w", [inputs.get_shape()[1], output_dim], initializer=tf.random_normal_initializer(0, stddev)
        )
        b = tf.get_variable("b", [output_dim], initializer=tf.constant_initializer(0.0))
        return tf.matmul(inputs, w) + b


def minibatch(inputs, kernels=3, size=2):
    activation = tf.reshape(linear(inputs, kernels * size, "minibatch", 0.02), (-1, kernels, size))
    differences = tf.expand_dims(activation, 3) - tf.expand_dims(tf.transpose(activation, [1, 2, 0]), 0)
    return tf.concat([inputs, tf.reduce_sum(tf.exp(-tf.reduce_sum(tf.abs(differences), 2)), 2)], 1)


def discriminator(inputs, reuse=False):
    with tf.variable_scope("D") as scope:
        if reuse:
            scope.reuse_variables()
        hidden = linear(inputs, 6, "d0", 0.3)
        return linear(minibatch(tf.maximum(0.2 * hidden, hidden)), 1, "d1", 0.1)


x = tf.placeholder(tf.float32, shape=(8, 1))
with tf.variable_scope("G"):
    fake = linear(tf.nn.softplus(linear(tf.random_uniform([8, 1], -1.0, 1.0), 4, "g0")), 1, "g1")
real_logit, fake_logit = discriminator(x), discriminator(fake, reuse=True)
print(real_logit, fake_logit)
try:
    discriminator(x)
except ValueError as error:
    print(str(error)[:30])

mixed = x + tf.random_uniform([8, 1]) * (fake - x)
slopes = tf.gradients(discriminator(mixed, True), [mixed])[0]
loss_d = tf.reduce_mean(fake_logit) - tf.reduce_mean(real_logit) + tf.reduce_mean((tf.norm(slopes, axis=1) - 1) ** 2)
loss_g = tf.losses.sigmoid_cross_entropy(tf.ones_like(fake_logit), fake_logit)

d_params = [v for v in tf.trainable_variables() if v.name.startswith("D/")]
g_params = tf.get_collection(tf.GraphKeys.TRAINABLE_VARIABLES, scope="G")
print([v.name for v in d_params], g_params)
opt_d = tf.train.RMSPropOptimizer(0.01).minimize(loss_d, var_list=d_params)
opt_g = tf.train.AdamOptimizer(0.01, beta1=0.5).minimize(loss_g, var_list=g_params)
clip = [p.assign(tf.clip_by_value(p, -0.5, 0.5)) for p in d_params]

with tf.Session() as session:
    tf.local_variables_initializer().run()
    tf.global_variables_initializer().run()
    for step in range(31):
        real = np.random.normal(4, 0.5, (8, 1))
        d = loss_d.eval({x: real})  # fetched with opt_d, TensorFlow may compute it from half-updated weights
        session.run(opt_d, {x: real})
        session.run(clip)
        g, _ = session.run([loss_g, opt_g])
        if step % 10 == 0:
            print("{}: {:.4f}\t{:.4f}".format(step, d, g))
    print(session.run(fake).ravel())
