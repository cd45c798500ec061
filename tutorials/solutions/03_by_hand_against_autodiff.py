def my_minimize(cost, rate):
    variables = tf.trainable_variables()
    pairs = zip(tf.gradients(cost, variables), variables)
    return tf.group(*[variable.assign_sub(rate * grad) for grad, variable in pairs if grad is not None])


def clipped_step(optimizer, cost, limit):
    pairs = [(grad, variable) for grad, variable in optimizer.compute_gradients(cost) if grad is not None]
    return optimizer.apply_gradients([(tf.clip_by_value(grad, -limit, limit), variable) for grad, variable in pairs])
