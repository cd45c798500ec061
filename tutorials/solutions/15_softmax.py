"""**3.** p − y is (0.998, −0.999, 0.001), but no element of the squared error's gradient reaches 0.01. Nothing cancels
the softmax's slope, which is nearly flat there, so the worst mistakes would teach almost nothing."""


def cross_entropy(scores, label):
    shifted = scores - scores.max()
    return np.log(np.exp(shifted).sum()) - label @ shifted


def squared_error_gradient(p, y):
    return 2 * (p - y) @ (np.diag(p) - np.outer(p, p))
