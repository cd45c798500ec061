"""Writing a program. It is a row of stages, each of which waits for the one before or starts another run.

Within a stage every access is ordered, apart from those that `Writer.beside` adds and lists in `unordered`.
"""

import re
from contextlib import contextmanager
from random import Random

from .models import SHAPES, Model

INPUTS = {
    "x": "tf.placeholder(tf.float32, [None, 3])",
    "y": "tf.placeholder(tf.float32, [None, 2])",
    "ids": "tf.placeholder(tf.int32, [None])",
    "flag": "tf.placeholder(tf.bool, [])",
    "count": "tf.placeholder(tf.int32, [])",
    "rate": "tf.placeholder(tf.float32, [])",
    "step": "tf.train.get_or_create_global_step()",
}
OPTIMIZERS = {
    "GradientDescent": [""],
    "Momentum": [", 0.8", ", 0.5, use_nesterov=True"],
    "Adagrad": ["", ", initial_accumulator_value=0.5"],
    "Adadelta": ["", ", rho=0.8, epsilon=0.01"],
    "RMSProp": ["", ", decay=0.7, momentum=0.5", ", centered=True", ", momentum=0.3, epsilon=0.01, centered=True"],
    "Adam": ["", ", epsilon=0.001", ", beta1=0.5, beta2=0.9, epsilon=0.01"],
}
RATES = ["0.02", "0.05", "rate"]
SCHEDULES = [
    "tf.train.exponential_decay(0.05, step, 4, 0.7)",
    "tf.train.exponential_decay(0.05, step, 3, 0.5, staircase=True)",
    "tf.train.inverse_time_decay(0.05, step, 2, 0.5)",
    "tf.train.natural_exp_decay(0.05, step, 2, 0.2)",
    "tf.train.piecewise_constant(step, [3, 7], [0.05, 0.02, 0.01])",
]
CLIPS = [
    "{pairs}",
    "[(tf.clip_by_value(g, -0.1, 0.1), v) for g, v in {pairs}]",
    "[(tf.clip_by_norm(g, 0.3), v) for g, v in {pairs}]",
    "zip(tf.clip_by_global_norm([g for g, _ in {pairs}], 0.4)[0], [v for _, v in {pairs}])",
]
# Each changes `target`, and may use `value`, which is what that holds.
OVERWRITES = ["tf.assign({target}, {value} * 0.95)", "tf.assign({target}, tf.clip_by_value({value}, -0.5, 0.5))"]
ADDITIONS = ["tf.assign_add({target}, {amount})", "tf.assign_sub({target}, {value} * rate)"]
ROW_OVERWRITES = ["tf.scatter_update({target}, [count, 5], y[:2] * 0.5)"]
ROW_ADDITIONS = [
    "tf.scatter_add({target}, ids, y * 0.05)",
    "tf.scatter_sub({target}, ids, tf.gather({value}, ids) * 0.1)",
]
LONG_OVERWRITE = "tf.assign({target}, tf.tanh(tf.sin(tf.tanh(tf.sin({value} * 1.2)) * 1.2)) * 1.2)"


class Writer:
    def __init__(self, random):
        self.random, self.model = random, Model(random)
        self.lines, self.indent, self.named = [], "", 0
        self.runs, self.unordered = [[]], []

    def chance(self, probability):
        return self.random.random() < probability

    def name(self, stem):
        self.named += 1
        return f"{stem}{self.named}"

    def let(self, stem, expression):
        name = self.name(stem)
        self.lines.append(f"{self.indent}{name} = {expression}")
        return name

    def fetch(self, name):
        self.runs[-1].append(name)
        return name

    @contextmanager
    def after(self, earlier):
        indent = self.indent
        if earlier:
            self.lines.append(f"{indent}with tf.control_dependencies([{', '.join(earlier)}]):")
            self.indent += "    "
        yield
        self.indent = indent

    def any_variable(self):
        known = list(self.model.kinds)
        return self.random.choice(known) if known else self.model.variable(self.random.choice(list(SHAPES)))

    def change(self, variable, templates=None, target=None):
        """A write to the variable, or to `target`, the result of an earlier write to it."""
        rows = ROW_OVERWRITES + ROW_ADDITIONS if self.model.kinds[variable] == "table" else []
        return self.random.choice(templates or OVERWRITES + ADDITIONS + rows).format(
            target=target or variable,
            value=target or self.model.spelling(variable),
            amount=f"tf.fill({SHAPES[self.model.kinds[variable]]}, x[0, 0] * 0.05)",
        )

    # Stages. Each returns what the next must wait for.

    def write(self):
        variable = self.any_variable()
        result = self.let("write", self.change(variable))
        while self.chance(0.3):
            result = self.let("write", self.change(variable, target=result))
        if self.chance(0.35):  # only data orders this use after the write
            return [self.fetch(self.let("seen", f"tf.reduce_mean({result}) + {self.model.spelling(variable)}"))]
        return [self.fetch(result) if self.chance(0.1) else result]

    def write_in_flow(self):
        first, second = (f"tf.reduce_sum({self.change(self.any_variable())})" for _ in range(2))
        choices = [
            f"tf.cond(flag, lambda: {first}, lambda: 0.0)",
            f"tf.cond(flag, lambda: {first}, lambda: {second})",
            f"repeat(count, lambda i, total: total + {first}, 0.0)",
        ]
        result = self.let("writes", self.random.choice(choices))
        return [self.fetch(result) if self.chance(0.5) else result]

    def read(self):
        return [self.fetch(self.let("seen", f"tf.reduce_mean(tf.square({self.model.term()} - y))"))]

    def copy(self):
        variable = self.any_variable()
        name = self.name("copy")
        start = f"tf.zeros({SHAPES[self.model.kinds[variable]]})"
        self.model.lines.append(f"{name} = tf.Variable({start}, trainable=False, name='{name}')")
        value = self.random.choice(["{0}", "0.8 * {1} + 0.2 * {0}"]).format(self.model.spelling(variable), name)
        return [self.let("write", f"{name}.assign({value})")]

    def average(self):
        variable = self.any_variable()
        options = self.random.choice(["0.9", "0.7", "0.9, num_updates=step", "0.8, zero_debias=True"])
        averages = self.let("averages", f"tf.train.ExponentialMovingAverage({options}, name='{self.name('mean')}')")
        values = [variable]
        if self.chance(0.4):
            values.append(self.let("size", f"tf.reduce_sum(tf.square({variable}), name='{self.name('size')}')"))
        update = self.let("update", f"{averages}.apply([{', '.join(values)}])")
        if self.chance(0.6):
            return [update]
        with self.after([update]):
            return [self.fetch(self.let("seen", f"{averages}.average({values[-1]}) * 2"))]

    def train(self):
        self.model.used.clear()
        expressions = [self.model.term() for _ in range(self.random.choice([1, 1, 1, 2, 2, 3]))]
        looped = any(re.search("repeat|map_fn|scan", expression) for expression in expressions)
        terms = [self.let("term", expression) for expression in expressions]
        trained, updates = sorted(set(self.model.used)), []
        if self.chance(0.12):
            scope = self.name("norm")
            terms.append(self.let("term", self.model.normalized(scope)))
            updates = [self.let("updates", f"tf.group(*tf.get_collection(tf.GraphKeys.UPDATE_OPS, '{scope}/'))")]
        # The gradients need the error, so its uses come before the train op. A penalty or a var_list breaks that.
        error = f"tf.reduce_mean(tf.square({' + '.join(terms)} - y))"
        penalised = self.chance(0.15) and not (looped and self.indent)  # its gradient would wait for nothing
        penalty = f" + 0.05 * tf.nn.l2_loss({self.random.choice(trained)})" if penalised else ""
        loss = self.fetch(self.let("loss", error + penalty))
        only = f", var_list=[{self.random.choice(trained)}]" if self.chance(0.1) else ""
        with self.after([loss] * bool(penalty or only or self.chance(0.05)) + updates * self.chance(0.6)):
            train = self.minimize(loss, only, looped)
        if self.chance(0.2):
            self.fetch(self.random.choice(trained))
        return [train, *updates, *(self.beside(train, [loss, *updates], trained) if self.chance(0.25) else [])]

    def minimize(self, loss, only, looped):
        counted = self.chance(0.35)
        kind = self.random.choice(list(OPTIMIZERS))
        options = self.random.choice(SCHEDULES if counted and self.chance(0.7) else RATES)
        options += self.random.choice(OPTIMIZERS[kind])
        optimizer = self.let("optimizer", f"tf.train.{kind}Optimizer({options})")
        step = ", global_step=step" if counted else ""
        # TensorFlow can silently skip a train op if a loop's gradient was built under control dependencies.
        apart = looped and self.indent
        if self.chance(0.65) and not apart:
            return self.let("train", f"{optimizer}.minimize({loss}{step}{only})")
        found = f"{optimizer}.compute_gradients({loss}{only})"
        found = f"after(None, lambda: {found})" if apart else found
        pairs = self.let("pairs", f"[(g, v) for g, v in {found} if g is not None]")
        return self.let("train", f"{optimizer}.apply_gradients({self.random.choice(CLIPS).format(pairs=pairs)}{step})")

    def beside(self, train, reads, trained):
        """Accesses that nothing orders with the train op. The rules put reads first, then overwrites, short to long."""
        variable = self.random.choice(trained)
        is_table = self.model.kinds[variable] == "table"
        choices = [[], [], [OVERWRITES], [OVERWRITES], [OVERWRITES + ROW_OVERWRITES * is_table]]
        choices.append([OVERWRITES, [LONG_OVERWRITE]])
        if variable not in self.model.constrained:  # a constraint is an overwrite that must follow an addition
            additions = ADDITIONS + ROW_ADDITIONS * is_table
            choices += [[additions], [OVERWRITES, additions]]
        changes = self.random.choice(choices)
        built = self.random.sample(range(len(changes)), len(changes))
        names = {place: self.let("write", self.change(variable, changes[place])) for place in built}
        writes = [names[place] for place in sorted(names)] or self.copy()
        late = self.read() if self.chance(0.3 if changes else 0.9) else []
        order = [reads + late, *([write] for write in writes), [train]]
        self.unordered.append(_listed(map(_listed, order)))
        return writes + late

    def finish_run(self, last):
        waiting = [name for name in last if name not in self.runs[-1]]
        # A write's result is fetched only where a stage chose to.
        grouped = any(name.startswith("write") for name in waiting) or self.chance(0.2)
        self.runs[-1] += [f"tf.group({', '.join(waiting)})"] if grouped and waiting else waiting
        self.random.shuffle(self.runs[-1])

    def source(self):
        others = [self.write, self.write_in_flow, self.read, self.copy, self.average, self.train]
        stages = self.random.choices(others, [6, 2, 2, 1, 2, 1], k=self.random.choice([0, 1, 1, 2, 2, 3]))
        stages.insert(self.random.randint(0, len(stages)) if self.chance(0.4) else 0, self.train)
        last = []
        for stage in stages:
            if last and self.chance(0.2):
                self.finish_run(last)
                self.runs.append([])
                last = []
            with self.after(last):
                last = stage()
        self.finish_run(last)
        lines = [*self.model.lines, *self.lines, f"runs = {_listed(map(_listed, self.runs))}"]
        if self.unordered:
            lines.append(f"unordered = {_listed(self.unordered)}")
        body = "\n".join(lines)
        inputs = [f"{name} = {value}" for name, value in INPUTS.items() if re.search(rf"\b{name}\b", body)]
        return "\n".join([f"feed_seed = {self.random.randrange(1000)}", *inputs, body])


def _listed(names):
    return f"[{', '.join(names)}]"


def source_for(seed):
    return Writer(Random(seed)).source()
