def plan(fetches, fed):
    """Go up the list once: an op is needed if a later one, or the caller, wants an output that is not fed."""
    wanted, ops = set(fetches), []
    for op in reversed(fetches[0].graph.get_operations()):
        if any(tensor in wanted and tensor not in fed for tensor in op.outputs):
            ops.append(op)
            wanted.update(op.inputs)
    return ops[::-1]


def my_run(fetches, feed_dict):
    values = {tensor: np.asarray(value, tensor.dtype.as_numpy_dtype) for tensor, value in feed_dict.items()}
    for op in plan(fetches, feed_dict):
        result = op.definition.kernel(*[values[tensor] for tensor in op.inputs], **op.attrs)
        for tensor, value in zip(op.outputs, result if op.returns_list else [result]):
            values.setdefault(tensor, value)  # if one of several outputs was fed, the feed wins
    return [values[tensor] for tensor in fetches]


def run_with_state(fetches, state):
    values = {}
    for op in plan(fetches, {}):
        inputs = [values[tensor] for tensor in op.inputs]
        if op.type == "VariableV2":
            result = state.get(op.outputs[0])
        elif op.type == "Assign":
            result = state[op.inputs[0]] = inputs[1]
        else:
            result = op.definition.kernel(*inputs, **op.attrs)
        values.update(zip(op.outputs, result if op.returns_list else [result]))
    return [values[tensor] for tensor in fetches]
