"""Variables, and expressions that predict two numbers for each example from them."""

SHAPES = {"weights": [3, 2], "bias": [2], "scale": [], "table": [6, 2]}


class Model:
    def __init__(self, random):
        self.random = random
        self.lines = []
        self.kinds = {}  # each variable's name -> its key in SHAPES
        self.spellings = {}  # each variable's name -> that, and any tensor taken from it at the start
        self.constrained = set()
        self.used = []  # the variables in the expressions so far

    def variable(self, kind):
        known = [name for name in self.kinds if self.kinds[name] == kind]
        name = self.random.choice(known) if known and self.random.random() < 0.65 else self._declare(kind)
        self.used.append(name)
        return name

    def _declare(self, kind):
        name = f"{kind}{len(self.kinds)}"
        self.kinds[name], self.spellings[name] = kind, [name]
        options = f"name='{name}'"
        if kind != "table" and self.random.random() < 0.15:  # TensorFlow refuses to constrain a sparse update
            options += ", constraint=lambda v: tf.clip_by_value(v, -0.6, 0.6)"
            self.constrained.add(name)
        start = f"data({self.random.randrange(1000)}, 'float32', {SHAPES[kind]}) * np.float32(0.5)"
        self.lines.append(f"{name} = tf.Variable({start}, {options})")
        if self.random.random() < 0.3:
            self.lines.append(f"early_{name} = tf.convert_to_tensor({name})")
            self.spellings[name].append(f"early_{name}")
        return name

    def spelling(self, name):
        return self.random.choice(self.spellings[name])

    def use(self, kind):
        return self.spelling(self.variable(kind))

    def fill(self, templates, **parts):
        """One of the templates, with a new expression in each of its gaps."""
        parts |= {kind: lambda kind=kind: self.use(kind) for kind in SHAPES}
        return self.random.choice(templates).format_map(_Gaps(parts))

    def term(self, depth=2):
        kind = self.random.choices(["dense", "lookup", "flow"], [4, 5, 2.5 if depth == 2 else depth])[0]
        if kind == "flow":
            return self.fill(FLOWS, term=lambda: self.term(depth - 1))
        return self.fill(DENSE if kind == "dense" else LOOKUPS, rows=lambda: self.fill(ROWS))

    def normalized(self, name):
        """Batch norm comes straight after a product, since a bias before it has only rounding error for a gradient."""
        return self.fill(NORMS, name=lambda: name, training=lambda: self.random.choice(["True", "flag"]))


class _Gaps(dict):
    def __getitem__(self, gap):
        return super().__getitem__(gap)()


DENSE = [
    "tf.matmul(x, {weights})",
    "tf.tanh(tf.matmul(x, {weights}) + {bias})",
    "tf.sigmoid(tf.matmul(x, {weights})) * {scale}",
    "tf.nn.bias_add(x[:, :2] * {scale}, {bias})",
    "tf.matmul(tf.one_hot(ids, 6), {table})",
    "x[:, 1:] * {table}[2]",
]
ROWS = [
    *["{table}"] * 7,
    "tf.concat([tf.zeros([1, 2]), {table}], 0)",
    "tf.concat([{table}, {table}], 0)",
    "tf.concat([{weights} * 0.5, {table}], 0)",
    "tf.cast(tf.cast({table}, tf.float64), tf.float32)",
    "tf.add_n([{table}, {table}])",
    "tf.identity({table})",
    "tf.reshape({table}, [6, 2])",
    "{table} * 0.5",
    "{table} + {table}",
    "tf.cond(flag, lambda: {table}, lambda: {table})",
]
LOOKUPS = [
    *["tf.gather({rows}, ids)", "tf.nn.embedding_lookup({rows}, ids)"] * 2,
    "tf.nn.embedding_lookup({rows}, ids, max_norm=0.7)",
    "tf.reduce_mean(tf.nn.embedding_lookup({rows}, tf.stack([ids, 5 - ids], 1)), 1)",
    "tf.gather({rows}, ids) * {bias}",
    "x[:, :2] * tf.gather({rows}, count)",
    "tf.gather(tf.concat([{table}, {table}], 1), ids)[:, 1:3]",
    "tf.gather(tf.gather({rows}, ids), [1, 1], axis=1)",
    "tf.gather(tf.gather({rows}, [1, 0], axis=1), ids)",
    "tf.gather_nd({rows}, ids[:, None])",
    "x[:, :2] * tf.gather_nd({rows}, tf.stack([ids, ids % 2], 1))[:, None]",
    "x[:, :2] * tf.reduce_mean(tf.boolean_mask({table}, tf.range(6) <= count), 0)",
]
FLOWS = [
    *["tf.cond(flag, lambda: {term}, lambda: {term})"] * 2,
    "tf.cond(flag, lambda: {term}, lambda: x[:, :2])",
    "repeat(count, lambda i, h: tf.tanh(h + {term}), x[:, :2])",
    "repeat(count, lambda i, h: tf.tanh(h + tf.gather({table}, (ids + i) % 6)), {term})",
    "tf.map_fn(lambda i: tf.gather({table}, i), ids, dtype=tf.float32)",
    "tf.map_fn(lambda row: tf.tanh(row * {bias}), {term})",
    "tf.scan(lambda h, row: tf.tanh(h * {scale} + row), {term})",
    "repeat(3, lambda i, h: tf.tanh(h + {weights}[i] * x[:, i, None]), {term})",
    "recurrent('GRUCell', tf.stack([{term}, x[:, 1:]], 1), ids % 3)",
    "recurrent('LSTMCell', tf.stack([x[:, :2], {term}, x[:, 1:]], 1), None)",
]
NORMS = [
    "tf.layers.batch_normalization(tf.matmul(x, {weights}), momentum=0.8, epsilon=0.1, training={training}, "
    "name='{name}')",
    "tf.layers.batch_normalization(tf.matmul(x, {weights})[:, None, None], momentum=0.8, epsilon=0.1, "
    "training={training}, name='{name}')[:, 0, 0]",
    "tf.contrib.layers.batch_norm(tf.matmul(x, {weights}), 0.8, epsilon=0.1, is_training={training}, scope='{name}')",
    "tf.contrib.layers.batch_norm(tf.matmul(x, {weights}), 0.8, scale=True, epsilon=0.1, is_training={training}, "
    "updates_collections=None, scope='{name}')",
]
