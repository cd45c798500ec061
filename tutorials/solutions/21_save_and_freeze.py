"""**1.** The formula x·W + b, which is in the GraphDef.

**3.** A Saver looks up each of its graph's variables by name, and ignores the rest of the checkpoint. So `weights`
raises `NotFoundError`, unless you use `Saver({"W": weights, "b": b})`. Gradient descent has no slots, and restores.
Momentum raises `NotFoundError` for its slots, such as `W/Momentum`."""


def predict(prefix, inputs):
    return inputs @ tf.train.load_variable(prefix, "W") + tf.train.load_variable(prefix, "b")


def needed(graph_def, output):
    inputs = {node.name: node.input for node in graph_def.node}
    names, waiting = set(), [output]
    while waiting:
        name = waiting.pop().lstrip("^").split(":")[0]
        if name not in names:
            names.add(name)
            waiting.extend(inputs[name])
    return names
