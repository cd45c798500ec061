"""The course models as a PyTorch user writes them: nn modules, channels last, and fused Adam."""

import itertools

import torch
from torch import nn


def adam(parameters, rate):
    """TensorFlow adds its epsilon before it corrects the mean square's bias, and PyTorch after."""
    optimizer, steps = torch.optim.Adam(parameters, rate, fused=True), itertools.count(1)
    optimizer.register_step_pre_hook(
        lambda *_: optimizer.param_groups[0].update(eps=1e-8 / (1 - 0.999 ** next(steps)) ** 0.5)
    )
    return optimizer


class Flatten(nn.Module):
    def forward(self, x):
        return x.permute(0, 2, 3, 1).flatten(1)  # TensorFlow's order, which costs no copy when channels are last


class LastOutput(nn.LSTM):
    def forward(self, rows):
        return super().forward(rows)[0][-1]


# A layer with weights gives its module, and a function that reads them back in TensorFlow's layout.


def dense(w, b):
    module = nn.Linear(*w.shape)
    module.load_state_dict({"weight": w.T, "bias": b})
    return module, lambda: [module.weight.T, module.bias]


def conv(w, b):
    module = nn.Conv2d(*w.shape[2:], len(w), padding=len(w) // 2)
    module.load_state_dict({"weight": w.permute(3, 2, 0, 1), "bias": b})
    return module.to(memory_format=torch.channels_last), lambda: [module.weight.permute(2, 3, 1, 0), module.bias]


def lstm(kernel, bias):
    units = len(bias) // 4
    inputs = len(kernel) - units
    swap = torch.arange(4 * units).view(4, -1)[[0, 2, 1, 3]].flatten()  # PyTorch has the forget gate second, not third
    forget_bias = torch.tensor([0.0, 1.0, 0.0, 0.0]).repeat_interleave(units)
    module = LastOutput(inputs, units)
    values = kernel[:inputs, swap].T, kernel[inputs:, swap].T, bias[swap], forget_bias
    module.load_state_dict(dict(zip(["weight_ih_l0", "weight_hh_l0", "bias_ih_l0", "bias_hh_l0"], values)))
    module.bias_hh_l0.requires_grad = False
    return module, lambda: [torch.cat([module.weight_ih_l0, module.weight_hh_l0], 1)[swap].T, module.bias_ih_l0[swap]]


def torch_step(model):
    weighted = {"dense": dense, "conv": conv, "lstm": lstm}
    plain = {
        "relu": nn.ReLU(True),
        "pool": nn.MaxPool2d(2),
        "flatten": Flatten(),
        "dropout": nn.Dropout(1 - model.keep),
    }
    values = map(torch.from_numpy, model.parameters)
    layers = [
        weighted[name](next(values), next(values)) if name in weighted else (plain[name], list) for name in model.layers
    ]
    network, labels = nn.Sequential(*[module for module, _ in layers]), torch.from_numpy(model.y.argmax(1))
    optimizer = adam(network.parameters(), model.rate)

    def loss():
        x = torch.from_numpy(model.x)
        return nn.functional.cross_entropy(network(x.permute(0, 3, 1, 2) if x.ndim == 4 else x), labels)

    def train():
        optimizer.zero_grad()
        value = loss()
        value.backward()
        optimizer.step()
        return value.item()

    def evaluate():
        with torch.inference_mode():
            return loss().item()

    step = train if model.optimizer else evaluate
    step.parameters = lambda: [value.detach().numpy() for _, read in layers for value in read()]
    return step
