"""**2.** No: the factor is about 0.6, and not 1. Larger weights push the sigmoid out to where it is flat, so its slope
is well below the 1/4 that the formula assumed.

**3.** No, they are about equally tiny. h shrinks on the way up by the same factor as the gradient on the way down, so
every layer's product has 19 such factors in it. No layer learns."""


def leaky_stddev(alpha, width):
    return np.sqrt(2 / (width * (1 + alpha**2)))
