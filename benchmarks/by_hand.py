"""The models in hand-written NumPy: what the kernels cost with no framework at all. The convolution is plain im2col."""

import numpy as np
from models import POWER_SCALES
from numpy.lib.stride_tricks import sliding_window_view

# A layer returns its output and a function from the output's gradient to the input's and its parameters'.


def line(x, parameters, first):
    w, b = next(parameters), next(parameters)
    return x * w + b, lambda grad: (None, (grad * x).sum(keepdims=True), grad.sum(keepdims=True))


def powers(x, parameters, first):
    return np.concatenate([x**k / scale for k, scale in enumerate(POWER_SCALES, 1)], 1), lambda grad: (None,)


def dense(x, parameters, first):
    w, b = next(parameters), next(parameters)
    return x @ w + b, lambda grad: (None if first else grad @ w.T, x.T @ grad, grad.sum(0))


def flat_dense(x, parameters, first):
    w, rows = next(parameters), x.reshape(len(x), -1)
    return rows @ w, lambda grad: ((grad @ w.T).reshape(x.shape), rows.T @ grad)


def relu(x, parameters, first):
    return np.maximum(x, 0), lambda grad: (grad * (x > 0),)


def _patches(x):
    windows = sliding_window_view(np.pad(x, [(0, 0), (1, 1), (1, 1), (0, 0)]), (3, 3), (1, 2))
    return windows.transpose(0, 1, 2, 4, 5, 3).reshape(-1, 9 * x.shape[3])


def conv(x, parameters, first):
    w, b, patches = next(parameters), next(parameters), _patches(x)

    def backward(grad):
        rows, flipped = grad.reshape(-1, len(b)), w[::-1, ::-1].swapaxes(2, 3).reshape(-1, x.shape[3])
        x_grad = None if first else (_patches(grad) @ flipped).reshape(x.shape)
        return x_grad, (patches.T @ rows).reshape(w.shape), rows.sum(0)

    return (patches @ w.reshape(-1, len(b)) + b).reshape(*x.shape[:3], -1), backward


def pool(x, parameters, first):
    windows = x.reshape(len(x), x.shape[1] // 2, 2, x.shape[2] // 2, 2, -1)
    y = windows.max((2, 4), keepdims=True)
    return y[:, :, 0, :, 0], lambda grad: (((windows == y) * grad.reshape(y.shape)).reshape(x.shape),)


def loss_and_slope(kind, out, y):
    if kind == "cross entropy":
        shifted = out - out.max(1, keepdims=True)
        log_p = shifted - np.log(np.exp(shifted).sum(1, keepdims=True))
        return -(y * log_p).sum() / len(y), (np.exp(log_p) - y) / len(y)
    error, scale = out - y, (1 if kind == "squares" else 0.5) / len(y)
    return np.square(error).sum() * scale, error * (2 * scale)


def numpy_step(model):
    layers = [(globals()[name.replace(" ", "_")], place == 0) for place, name in enumerate(model.layers)]
    means, squares = ([np.zeros_like(value) for value in model.parameters] for _ in range(2))
    steps = 0

    def step():
        nonlocal steps
        out, parameters, tape = np.asarray(model.x, "float32"), iter(model.parameters), []
        for layer, first in layers:
            out, backward = layer(out, parameters, first)
            tape.append(backward)
        loss, grad = loss_and_slope(model.loss, out, np.asarray(model.y, "float32"))
        grads = []
        for backward in reversed(tape):
            grad, *grads[:0] = backward(grad)
        steps += 1
        for value, grad, mean, square in zip(model.parameters, grads, means, squares):
            if model.optimizer == "adam":
                mean += (grad - mean) * 0.1
                square += (grad * grad - square) * 0.001
                value -= mean * (model.rate * (1 - 0.999**steps) ** 0.5 / (1 - 0.9**steps)) / (np.sqrt(square) + 1e-8)
            else:
                value -= model.rate * grad
        return loss

    step.parameters = lambda: model.parameters
    return step
