"""The models on JAX (jit), PyTorch (eager) and PyTensor (compiled). Each step takes NumPy data, as a feed does."""

from functools import partial

import numpy as np
from models import POWER_SCALES


def _loss(model, parameters, x, y, concat, relu, conv, pool, log_softmax, dropout=None, lstm=None):
    parameters = iter(parameters)
    for layer in model.layers:
        if layer == "line":
            x = x * next(parameters) + next(parameters)
        elif layer == "powers":
            x = concat([x**k / np.float32(scale) for k, scale in enumerate(POWER_SCALES, 1)], 1)
        elif layer == "dense":
            x = x @ next(parameters) + next(parameters)
        elif layer == "conv":
            x = conv(x, next(parameters)) + next(parameters)
        elif layer == "flat dense":
            x = x.reshape((x.shape[0], -1)) @ next(parameters)
        elif layer == "flatten":
            x = x.reshape((x.shape[0], -1))
        elif layer == "lstm":
            x = lstm(x, next(parameters), next(parameters))
        else:
            x = {"relu": relu, "pool": pool, "dropout": dropout}[layer](x)
    if model.loss == "cross entropy":
        return -(y * log_softmax(x)).sum(1).mean()
    return ((x - y) ** 2).mean() * (1 if model.loss == "squares" else 0.5)


def _start(model):
    """The parameters, then for Adam their means and mean squares, and the step count."""
    slots = [np.zeros_like(value) for value in model.parameters * 2] if model.optimizer == "adam" else []
    return [*model.parameters, *slots, np.zeros((), "float32")]


def _updated(model, state, grads):
    count, steps = len(grads), state[-1] + 1
    if model.optimizer != "adam":
        return [value - model.rate * grad for value, grad in zip(state, grads)] + [steps]
    means = [mean + (grad - mean) * 0.1 for mean, grad in zip(state[count:], grads)]
    squares = [square + (grad * grad - square) * 0.001 for square, grad in zip(state[2 * count :], grads)]
    rate = model.rate * (1 - 0.999**steps) ** 0.5 / (1 - 0.9**steps)
    values = [value - rate * mean / (square**0.5 + 1e-8) for value, mean, square in zip(state, means, squares)]
    return [*values, *means, *squares, steps]


def _data(model):
    return np.asarray(model.x, "float32"), np.asarray(model.y, "float32")


def jax_step(model):
    import jax
    import jax.numpy as jnp

    def conv(x, w):
        return jax.lax.conv_general_dilated(x, w, (1, 1), "SAME", dimension_numbers=("NHWC", "HWIO", "NHWC"))

    def pool(x):
        return jax.lax.reduce_window(x, -np.inf, jax.lax.max, (1, 2, 2, 1), (1, 2, 2, 1), "SAME")

    def lstm(rows, kernel, bias):
        def turn(state, row):
            i, j, f, o = jnp.split(jnp.concatenate([row, state[1]], 1) @ kernel + bias, 4, 1)
            c = state[0] * jax.nn.sigmoid(f + 1) + jax.nn.sigmoid(i) * jnp.tanh(j)
            return (c, jnp.tanh(c) * jax.nn.sigmoid(o)), None

        zeros = jnp.zeros((rows.shape[1], len(bias) // 4))
        return jax.lax.scan(turn, (zeros, zeros), rows)[0][1]

    def train(state, x, y):
        keys = iter(jax.random.split(jax.random.key(state[-1].astype("int32")), len(model.layers)))

        def dropout(x):
            return jnp.where(jax.random.bernoulli(next(keys), model.keep, x.shape), x / model.keep, 0)

        functions = jnp.concatenate, jax.nn.relu, conv, pool, jax.nn.log_softmax, dropout, lstm
        loss, grads = jax.value_and_grad(_loss, 1)(model, state[: len(model.parameters)], x, y, *functions)
        if not model.optimizer:  # jit drops the unused gradients
            return loss, [*state[:-1], state[-1] + 1]
        return loss, _updated(model, state, grads)

    compiled, state = jax.jit(train, donate_argnums=0), [jnp.array(value) for value in _start(model)]

    def step():
        loss, state[:] = compiled(state, *_data(model))
        return float(loss)

    step.parameters = lambda: state[: len(model.parameters)]
    return step


def torch_step(model):
    import torch
    from torch.nn import functional
    from torch_modules import adam

    def conv(x, w):
        return functional.conv2d(x.permute(0, 3, 1, 2), w.permute(3, 2, 0, 1), padding=1).permute(0, 2, 3, 1)

    def pool(x):
        return functional.max_pool2d(x.permute(0, 3, 1, 2), 2).permute(0, 2, 3, 1)

    parameters = [torch.tensor(value, requires_grad=True) for value in model.parameters]
    optimizer = (adam if model.optimizer == "adam" else partial(torch.optim.SGD, fused=True))(parameters, model.rate)

    def step():
        x, y = map(torch.from_numpy, _data(model))
        optimizer.zero_grad()
        loss = _loss(model, parameters, x, y, torch.cat, torch.relu, conv, pool, lambda z: z.log_softmax(1))
        loss.backward()
        optimizer.step()
        return loss.item()

    step.parameters = lambda: [value.detach().numpy() for value in parameters]
    return step


def pytensor_step(model):
    if "conv" in model.layers:
        return None  # PyTensor has no pooling op
    import pytensor
    import pytensor.tensor as pt

    pytensor.config.floatX = "float32"
    state = [pytensor.shared(value) for value in _start(model)]
    x, y = (pt.tensor(dtype="float32", shape=array.shape) for array in _data(model))
    leaves = state[: len(model.parameters)]
    shaped = [pt.specify_shape(leaf, value.shape) for leaf, value in zip(leaves, model.parameters)]
    functions = pt.concatenate, lambda z: pt.maximum(z, 0), None, None, lambda z: pt.special.log_softmax(z, axis=1)
    loss = _loss(model, shaped, x, y, *functions)
    updated = [value.astype("float32") for value in _updated(model, state, pytensor.grad(loss, leaves))]
    train = pytensor.function([x, y], loss, updates=list(zip(state, updated)), trust_input=True)

    def step():
        return train(*_data(model))

    step.parameters = lambda: [leaf.get_value() for leaf in leaves]
    return step
