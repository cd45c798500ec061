"""The models of workloads.py and course.py as plain data, from the same random numbers, for other frameworks."""

from collections import namedtuple

import numpy as np
from course import _scaled_normal

# `layers` says what to do with x. Each dense or conv layer takes its weights, and then any bias, from `parameters`.
# `keep` is the share that dropout keeps. A model with no optimizer is only evaluated.
Model = namedtuple("Model", "layers loss optimizer rate parameters x y keep", defaults=[1.0])

_CURVE = np.linspace(1, 10, 100)[:, None]
POWER_SCALES = [float((_CURVE**k).std()) for k in range(1, 6)]


def _line(xs, ys):
    return Model(["line"], "squares", "descent", 0.01, [np.float32([0.5]), np.float32([0.5])], xs, ys)


def line_3_points():
    return _line([1, 2, 3], [1, 2, 3])


def line_1m_points():
    xs = np.random.RandomState(0).rand(1000000).astype("float32")
    return _line(xs, 3 * xs + 1)


def polynomial_100_points():
    parameters = [np.zeros((5, 1), "float32"), np.zeros(1, "float32")]
    targets = np.sin(_CURVE) + 0.1 * _CURVE**2
    return Model(["powers", "dense"], "half squares", "descent", 0.1, parameters, _CURVE, targets)


def _classifier(layers, optimizer, rate, shapes, batch_shape):
    rng = np.random.RandomState(0)
    parameters = [(0.05 * rng.randn(*shape)).astype("float32") for shape in shapes]
    images = rng.rand(*batch_shape).astype("float32")
    labels = np.eye(10, dtype="float32")[rng.randint(10, size=len(images))]
    return Model(layers, "cross entropy", optimizer, rate, parameters, images, labels)


def softmax_784x10():
    return _classifier(["dense"], "descent", 0.01, [(784, 10), (10,)], (100, 784))


def mlp_adam():
    shapes = [(784, 256), (256,), (256, 256), (256,), (256, 10), (10,)]
    return _classifier(["dense", "relu", "dense", "relu", "dense"], "adam", 1e-4, shapes, (128, 784))


def convnet_adam():
    shapes = [(3, 3, 1, 32), (32,), (3, 3, 32, 64), (64,), (7 * 7 * 64, 10)]
    return _classifier(["conv", "relu", "pool"] * 2 + ["flat dense"], "adam", 1e-4, shapes, (50, 28, 28, 1))


def _course(layers, weight_shapes, batch_shape, count, keep=1.0, optimizer="adam"):
    rng = np.random.RandomState(0)
    parameters = [_scaled_normal(rng, shape) for weights in weight_shapes for shape in (weights, weights[-1:])]
    labels = np.eye(10, dtype="float32")[rng.randint(10, size=count)]
    images = rng.rand(*batch_shape).astype("float32")
    return Model(layers, "cross entropy", optimizer, 1e-4, parameters, images, labels, keep)


def _deep_mnist(count, keep, optimizer):
    layers = ["conv", "relu", "pool"] * 2 + ["flatten", "dense", "relu", "dropout", "dense"]
    shapes = [(5, 5, 1, 32), (5, 5, 32, 64), (7 * 7 * 64, 1024), (1024, 10)]
    return _course(layers, shapes, (count, 28, 28, 1), count, keep, optimizer)


def deep_mnist_step(keep=0.5):
    return _deep_mnist(50, keep, "adam")


def deep_mnist_test_set(keep=0.5):
    return _deep_mnist(1000, keep, None)


def wide_mlp_with_dropout(keep=0.7):
    shapes = [(784, 512), (512, 512), (512, 512), (512, 512), (512, 10)]
    return _course(["dense", "relu", "dropout"] * 4 + ["dense"], shapes, (100, 784), 100, keep)


def lstm_on_rows_of_pixels():
    return _course(["lstm", "dense"], [(156, 512), (128, 10)], (28, 128, 28), 128)
