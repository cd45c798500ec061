def huber(x):
    return np.where(np.abs(x) < 1, x * x / 2, np.abs(x) - 0.5)


def huber_gradient(op, grad):
    return [grad * tf.clip_by_value(op.inputs[0], -1, 1)]


class Adagrad(tf.train.Optimizer):
    def __init__(self, rate):
        super().__init__()
        self.rate = rate
        self.slot_starts = {"squares": 0.1}

    def step(self, grad, slots):
        slots["squares"] = slots["squares"] + grad * grad
        return self.rate * grad / tf.sqrt(slots["squares"])
