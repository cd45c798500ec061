"""**3.** The part from time 1 is lost, which leaves −0.1491 + 0.0153 = −0.1338. The state still carries the first input
forward, but no gradient goes back to say how it should have been stored. Over three times the shared
weights learn the task anyway."""


def balance_slope(w, deposits):
    balances = [0.0]
    for deposit in deposits:
        balances.append(w * balances[-1] + deposit)
    d_balance, d_w = 1.0, 0.0
    for before in reversed(balances[:-1]):
        d_w += d_balance * before
        d_balance *= w
    return d_w


def clip(gradients, limit):
    norm = np.sqrt(sum(np.sum(gradient**2) for gradient in gradients))
    return [gradient * limit / max(norm, limit) for gradient in gradients]
