"""**2.** Feeds still make 15. The queue and the dataset make 8, because every second batch goes to the loss and is
never trained on. `sess.run([train, loss])` gives both from one batch."""


def batches(examples, size, epochs):
    return tf.data.Dataset.from_tensor_slices(examples).shuffle(len(examples)).batch(size).repeat(epochs)
