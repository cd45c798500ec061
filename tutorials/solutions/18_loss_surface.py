"""**3.** Descent has the same limit, since turning a map changes no curvature. Adam's first step is now straight across
the valley, and not along it at all. It scales each weight by itself, which evens out a valley only if that lies along
an axis."""


def best_rate(flat, steep):
    """The two factors are then equal and opposite: 1 - rate * flat = -(1 - rate * steep)."""
    return 2 / (flat + steep)


def adam(gradient_at, point, rate, steps):
    m = v = 0.0
    for t in range(1, steps + 1):
        g = gradient_at(point)
        m = 0.9 * m + 0.1 * g
        v = 0.999 * v + 0.001 * g**2
        point = point - rate * (m / (1 - 0.9**t)) / np.sqrt(v / (1 - 0.999**t))
    return point
