"""**3.** The last, x = 4, which the model gets most right. W is about 4.2, so its logit is about 17."""


def p_log_p(p):
    """Both branches of a `where` are differentiated, so the log must never see a 0."""
    return p * tf.log(tf.where(p > 0, p, tf.ones_like(p)))


def straight_through(soft):
    return soft + tf.stop_gradient(tf.round(soft) - soft)
