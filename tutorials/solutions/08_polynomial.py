def better_features(x):
    """Centred on 0, odd and even powers have nothing in common. QR takes out what likeness is left."""
    centred = (x - x.mean()) / x.std()
    unalike, _ = np.linalg.qr(centred ** np.arange(6))
    return unalike[:, 1:] / unalike[:, 1:].std(axis=0)


def with_decay(cost, strength):
    matrices = [variable for variable in tf.trainable_variables() if len(variable.shape) == 2]
    return cost + strength * tf.add_n([tf.nn.l2_loss(matrix) for matrix in matrices])
