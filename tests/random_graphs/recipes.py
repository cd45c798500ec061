"""For each op type, a function that writes one random call that builds it. `g` is a Writer.

A name in lower case is a function that is composed of other ops.
"""

import itertools
import math
from dataclasses import replace

FLOAT = ("float32", "float64", "float16")
INDEX = ("int32", "int64")
SIGNED = FLOAT + INDEX
NUMBER = (*SIGNED, "int16", "uint8")
BOOL = ("bool",)
ANY = (*NUMBER, "bool", "string")
WIDE = ("float32", "float64")
SOME_AXES = range(1, 4)

RECIPES = {}

# Ops that no call builds directly -> the recipe whose graph, or its gradients, has them.
BUILT_BY = {
    "Argument": "If",
    "ArrayRead": "NewTensorArray",
    "ArraySize": "NewTensorArray",
    "ArrayWrite": "NewTensorArray",
    "AddSlices": "slices_in_a_loop",
    "AvgPoolGrad": "AvgPool",
    "Conv2DBackpropFilter": "Conv2D",
    "Conv2DBackpropInput": "Conv2D",
    "Count": "Mean",
    "GatherGrad": "GatherV2",
    "KeptShape": "Sum",
    "MaxPoolGrad": "MaxPool",
    "MaxPoolGradGrad": "MaxPool",
    "MulNoNan": "Sqrt",
    "ReluGrad": "Relu",
    "SliceGrad": "Slice",
    "SplitLike": "ConcatV2",
    "StridedSliceGrad": "StridedSlice",
    "Unbroadcast": "Mul",
}


def recipe(*types, **variants):
    """Register a function for some op types. `Type=value` also passes it that value."""

    def register(function):
        RECIPES.update(dict.fromkeys(types, function))
        RECIPES.update({type: lambda g, value=value: function(g, value) for type, value in variants.items()})
        return function

    return register


def listed(items):
    return f"[{', '.join(map(str, items))}]"


def inside(g, domain, x):
    """x brought into a function's domain, or now and then left to give nan."""
    return domain.format(x) if g.style.smooth or x.dtype not in FLOAT or not g.chance(15) else x


POSITIVE, UNIT, ANYWHERE = "({0} * {0} + 1)", "(tf.sin({}) * 0.75)", "{}"


# Elementwise


def unary(function, kind=FLOAT, domain=ANYWHERE):
    return lambda g: f"tf.{function}({inside(g, domain, g.tensor(kind))})"


def binary(form, kind=NUMBER, left=ANYWHERE, right=ANYWHERE):
    def call(g):
        x = g.tensor(kind)
        y = g.broadcasting(x)
        x, y = (y, x) if g.chance(50) else (x, y)
        operands = [inside(g, left, x), inside(g, right, y)]
        if x.dtype in NUMBER and g.chance(15):
            operands[g.between(form.startswith("tf."), 1)] = g.choice([1, 2, 3] + [0.5, 1.0] * (x.dtype in FLOAT))
        return form.format(*operands)

    return call


for name in "Exp Expm1 Sin Cos Atan Sinh Cosh Tanh Sigmoid Floor Ceil".split():  # noqa: SIM905
    RECIPES[name] = unary(name.lower())
for name in ["Log", "Log1p", "Sqrt", "Rsqrt", "Reciprocal"]:
    RECIPES[name] = unary(name.lower(), domain=POSITIVE)
for name in ["Tan", "Asin", "Acos"]:
    RECIPES[name] = unary(name.lower(), domain=UNIT)
for name in ["Square", "Sign", "Abs", "Round"]:
    RECIPES[name] = unary(name.lower(), SIGNED)
for name in ["Elu", "Selu", "Softplus", "Softsign"]:
    RECIPES[name] = unary(f"nn.{name.lower()}")

RECIPES.update(
    Neg=unary("negative", SIGNED),
    Relu=unary("nn.relu", NUMBER),
    Relu6=unary("nn.relu6", NUMBER, "({} * 4)"),
    LeakyRelu=lambda g: f"tf.nn.leaky_relu({g.tensor()}, {g.choice([0.2, 0.0, 1.5, -0.5])})",
    IsNan=unary("is_nan", domain="tf.log({})"),
    IsInf=unary("is_inf", domain="(1 / tf.round({}))"),
    IsFinite=unary("is_finite", domain="tf.log({})"),
    LogicalNot=unary("logical_not", BOOL),
    Add=binary("tf.add({}, {})", (*NUMBER, "string")),
    AddV2=binary("{} + {}"),
    Sub=binary("{} - {}"),
    Mul=binary("{} * {}"),
    RealDiv=binary("{} / {}", right=POSITIVE),
    FloorDiv=binary("{} // {}", right=POSITIVE),
    FloorMod=binary("{} % {}", SIGNED, right=POSITIVE),
    truncatediv=binary("tf.truncatediv({}, {})", INDEX, right=POSITIVE),
    IdentityN=lambda g: f"tf.identity_n([{g.tensor()}, {g.tensor(ANY)}])",
    div=binary("tf.div({}, {})", SIGNED),
    Pow=binary("{} ** {}", SIGNED, left=POSITIVE),
    power=lambda g: f"{g.tensor()} ** {g.choice([2, 3, 1, 0, -1])}",
    SquaredDifference=binary("tf.squared_difference({}, {})", SIGNED),
    Maximum=binary("tf.maximum({}, {})", SIGNED),
    Minimum=binary("tf.minimum({}, {})", SIGNED),
    Equal=binary("tf.equal({}, {})", ANY),
    NotEqual=binary("tf.not_equal({}, {})", ANY),
    Less=binary("{} < {}"),
    LessEqual=binary("{} <= {}"),
    Greater=binary("{} > {}"),
    GreaterEqual=binary("{} >= {}"),
    LogicalAnd=binary("{} & {}", BOOL),
    LogicalOr=binary("{} | {}", BOOL),
    logical_xor=binary("{} ^ {}", BOOL),
)


@recipe("AddN")
def add_n(g):
    x = g.tensor(NUMBER)
    return f"tf.add_n({listed([x] + [g.like(x) for _ in range(g.choice([1, 2, 0]))])})"


@recipe("Select")
def where(g):
    x = g.tensor(ANY)
    return f"tf.where({g.tensor(BOOL, g.choice([x.shape, x.shape, x.shape[:1], ()]))}, {x}, {g.like(x)})"


@recipe("SelectV2")
def where_v2(g):
    x = g.tensor(ANY)
    return f"tf.where_v2({g.tensor(BOOL, g.narrower(x.shape))}, {x}, {g.broadcasting(x)})"


@recipe("BiasAdd")
def bias_add(g):
    x = g.tensor(NUMBER, ranks=[2, 3, 4])
    return f"tf.nn.bias_add({x}, {g.like(x, x.shape[-1:])})"


@recipe("clip_by_value")
def clip_by_value(g):
    x = g.tensor(SIGNED)
    return f"tf.clip_by_value({x}, -1, {g.choice([1, g.like(x, g.narrower(x.shape))])})"


@recipe("clip_by_norm")
def clip_by_norm(g):
    x = g.tensor(WIDE)
    return f"tf.clip_by_norm({x}, 1.25, {[g.axis(x)] if x.rank and g.chance(50) else None})"


@recipe("clip_by_global_norm")
def clip_by_global_norm(g):
    x = g.tensor(WIDE)
    return f"tf.clip_by_global_norm([{x}, {g.tensor([x.dtype])}], 2.25)[0]"


# Passing values on

RECIPES.update(
    Const=lambda g: f"tf.constant({g.data(dtype := g.choice(g.dtypes(ANY)), g.sizes())}, '{dtype}')",
    Placeholder=lambda g: f"tf.identity({g.fed([1, 2])})",
    PlaceholderWithDefault=lambda g: f"tf.placeholder_with_default({(x := g.tensor(ANY))}, {[None] * x.rank})",
    Identity=unary("identity", ANY),
    StopGradient=lambda g: f"tf.stop_gradient({g.tensor(ANY, frozen=True)})",
    NoOp=lambda g: f"tf.tuple([{g.tensor(ANY)}, {g.tensor(ANY)}])",
    Print=lambda g: f"tf.Print({g.tensor(ANY)}, [{g.tensor(ANY)}], first_n=0)",
    CheckNumerics=lambda g: f"tf.check_numerics({g.tensor()}, 'checked')",
    PyFunc=lambda g: f"tf.py_func(lambda x: x, [{(x := g.tensor(NUMBER, frozen=True))}], tf.{x.dtype})",
)


@recipe("Cast")
def cast(g):
    x = g.tensor((*NUMBER, "bool"))
    dtypes = [dtype for dtype in g.dtypes((*NUMBER, *FLOAT, "bool")) if dtype != "uint8" or x.dtype not in FLOAT]
    return f"tf.cast({x}, '{g.choice(dtypes)}')"  # a negative float has no agreed value as a uint8


# Making tensors

RECIPES.update(
    Fill=lambda g: f"tf.fill({g.ints(g.sizes())}, {g.tensor(ANY, ())})",
    zeros=lambda g: f"tf.{g.choice(['zeros', 'ones'])}({g.ints(g.sizes())}, '{g.choice(g.dtypes(NUMBER))}')",
    ZerosLike=unary("zeros_like", ANY),
    ones_like=unary("ones_like", NUMBER),
)


@recipe("Range")
def range_(g):
    start, delta = g.between(-2, 2), g.choice([1, 2, -1])
    bounds = [start, start + delta * g.size() + g.choice([0, delta // 2]), delta]
    return f"tf.range({', '.join(map(g.ints, bounds) if g.chance(70) else [str(n * 0.25) for n in bounds])})"


@recipe("LinSpace")
def linspace(g):
    start = g.tensor(WIDE, (), frozen=True)
    return f"tf.linspace({start}, {g.like(start, frozen=True)}, {g.ints(g.size(1))})"


@recipe("OneHot")
def one_hot(g):
    depth, on = g.size(), g.tensor(NUMBER, (), frozen=True)
    indices = g.indices(g.sizes(g.between(0, 2)), depth + 1, low=-1)
    values = f"{on}, {g.like(on, frozen=True)}" if g.chance(50) else f"dtype='{on.dtype}'"
    return f"tf.one_hot({indices}, {g.ints(depth)}, {values}, axis={g.between(-1, indices.rank)})"


# Shapes

RECIPES.update(Shape=unary("shape", ANY), Size=unary("size", ANY), Rank=unary("rank", ANY))
RECIPES["InvertPermutation"] = lambda g: f"tf.invert_permutation({g.ints(g.permutation(g.size()))})"


@recipe("Reshape")
def reshape(g):
    x = g.tensor(ANY)
    cut = g.between(0, x.rank)
    shape = g.choice([[math.prod(x.shape[:cut]), math.prod(x.shape[cut:])], [*x.shape[::-1], 1], [math.prod(x.shape)]])
    if x.rank and g.chance(20):
        return f"tf.reshape({x}, [tf.shape({x})[0], -1])"
    if g.chance(50):
        shape[g.between(0, len(shape) - 1)] = -1
    return f"tf.reshape({x}, {g.ints(shape)})"


@recipe("ExpandDims")
def expand_dims(g):
    x = g.tensor(ANY)
    return f"tf.expand_dims({x}, {g.ints(g.axis(x, 1))})"


@recipe("Squeeze")
def squeeze(g):
    x = g.tensor(ANY)
    ones = [axis - g.choice([0, x.rank]) for axis, size in enumerate(x.shape) if size == 1 or g.slip()]
    return f"tf.squeeze({x}, {g.choice([None, ones, ones[:1]])})"


@recipe("Transpose")
def transpose(g):
    x = g.tensor(ANY)
    return f"tf.transpose({x}, {g.ints(g.permutation(x.rank)) if g.chance(60) else None})"


RECIPES["ReversedAxes"] = lambda g: f"tf.transpose(tf.placeholder_with_default({g.tensor(ANY)}, None))"


@recipe("BroadcastTo")
def broadcast_to(g):
    shape = g.sizes()
    return f"tf.broadcast_to({g.tensor(NUMBER, g.narrower(shape))}, {g.ints(shape)})"


# Joining and splitting


def resized(shape, axis, size):
    return [size if place == axis % len(shape) else old for place, old in enumerate(shape)]


@recipe("Pack")
def stack(g):
    x = g.tensor(ANY)
    return f"tf.stack({listed([x] + [g.like(x) for _ in range(g.between(0, 2))])}, {g.axis(x, 1)})"


@recipe("Unpack")
def unstack(g):
    x = g.tensor(ANY, ranks=SOME_AXES)
    axis = g.axis(x)
    return f"tf.unstack({x}, {x.shape[axis % x.rank]}, {axis})[:5]"


@recipe("ConcatV2")
def concat(g):
    x = g.tensor(ANY, ranks=SOME_AXES)
    axis = g.axis(x)
    others = [g.like(x, g.choice([x.shape, resized(x.shape, axis, g.size())])) for _ in range(g.choice([1, 2, 0]))]
    return f"tf.concat({listed([x, *others])}, {g.ints(axis)})"


@recipe("Split")
def split(g):
    x = g.tensor(ANY, ranks=SOME_AXES)
    axis = g.axis(x)
    counts = [count for count in (2, 3, 1) if x.shape[axis % x.rank] % count == 0 or g.slip()]
    return f"tf.split({x}, {g.choice(counts)}, {g.ints(axis)})"


@recipe("SplitV")
def split_by_sizes(g):
    x = g.tensor(ANY, ranks=SOME_AXES)
    axis = g.axis(x)
    whole = x.shape[axis % x.rank]
    first = g.between(0, whole)
    return f"tf.split({x}, {g.ints([first, g.choice([-1, whole - first])])}, {g.ints(axis)}, num=2)"


# Slicing and gathering


@recipe("StridedSlice")
def index(g):
    x = g.tensor(ANY)

    def item(size):
        if size and g.chance(35):
            return g.ints(g.between(-size, size - 1))
        bounds = [g.ints(g.between(-size - 1, size + 1)) if g.chance(40) else "" for _ in range(2)]
        return ":".join([*bounds, g.choice(["", "", "2", "-1", "-2"])])

    count = g.between(0, x.rank)
    items = ["...", *map(item, x.shape[count:])] if g.chance(25) else [*map(item, x.shape[: count + 1])]
    if g.chance(25) or not items:
        items.insert(g.between(0, len(items)), "None")
    return f"{x}{listed(items)}"


@recipe("Slice")
def slice_(g):
    x = g.tensor(ANY)
    begin = [g.between(0, size // 2) for size in x.shape]
    size = [g.choice([-1, g.between(0, whole - start), whole - start]) for whole, start in zip(x.shape, begin)]
    return f"tf.slice({x}, {g.ints(begin)}, {g.ints(size)})"


@recipe("GatherV2")
def gather(g):
    x = g.tensor(ANY, ranks=SOME_AXES)
    axis = g.choice([0, g.axis(x), g.axis(x)])
    return f"tf.gather({x}, {g.indices(g.sizes(g.between(0, 2)), x.shape[axis % x.rank])}, axis={g.ints(axis)})"


def nd_indices(g, shape):
    depth = g.choice([*range(1, len(shape) + 1)] * 4 + [0])
    return g.indices((*g.sizes(g.choice([1, 1, 2, 0])), depth), min(shape[:depth], default=1)), depth


@recipe("GatherNd")
def gather_nd(g):
    x = g.tensor(ANY, ranks=SOME_AXES)
    return f"tf.gather_nd({x}, {nd_indices(g, x.shape)[0]})"


@recipe("ScatterNd")
def scatter_nd(g):
    shape = g.sizes(g.between(1, 3))
    indices, depth = nd_indices(g, shape)
    updates = g.tensor(NUMBER, indices.shape[:-1] + shape[depth:])
    return f"tf.scatter_nd({indices}, {updates}, tf.cast({g.ints(shape)}, '{indices.dtype}'))"


@recipe("SparseToDense")
def sparse_to_dense(g):
    shape = g.sizes(g.between(1, 3), least=1)
    cells = list(itertools.product(*map(range, shape)))
    chosen = sorted(g.random.sample(cells, min(g.size(1), len(cells))))
    values = g.tensor(ANY, (len(chosen),))  # TensorFlow's gradient for a single value has the wrong shape
    return f"tf.sparse_to_dense({g.ints(chosen)}, {g.ints(shape)}, {values}, {g.like(values, ())})"


@recipe("UnsortedSegmentSum")
def segment_sum(g):
    x, count = g.tensor(NUMBER), g.size()
    ids = g.indices(x.shape[: g.choice([1, 1, 2, 0])], count, low=-1)
    return f"tf.unsorted_segment_sum({x}, {ids}, {g.ints(count)})"


RECIPES["Unique"] = lambda g: f"tf.unique({g.input(g.choice(ANY), g.sizes(1), frozen=True)})"
RECIPES["Where"] = unary("where", (*BOOL, *BOOL, *WIDE, *INDEX))


# Reductions


def some_axes(g, x):
    return [axis - g.choice([0, x.rank]) for axis in g.permutation(x.rank)[: g.between(0, x.rank)]]


def axes(g, x):
    return g.choice([None, g.ints(g.axis(x) if x.rank else []), g.ints(some_axes(g, x))])


def reduction(function, kind=NUMBER):
    return lambda g: f"tf.{function}({(x := g.tensor(kind))}, {axes(g, x)}, keepdims={g.chance(30)})"


for name in ["Sum", "Mean", "Max", "Min", "Prod"]:
    RECIPES[name] = reduction(f"reduce_{name.lower()}")
RECIPES.update(
    All=reduction("reduce_all", BOOL),
    Any=reduction("reduce_any", BOOL),
    reduce_logsumexp=reduction("reduce_logsumexp", FLOAT),
    count_nonzero=reduction("count_nonzero", ANY),
    L2Loss=unary("nn.l2_loss"),
)


@recipe(ArgMax="argmax", ArgMin="argmin")
def arg_extreme(g, function):
    x = g.tensor(NUMBER, ranks=SOME_AXES)
    return f"tf.{function}({x}, {g.ints(g.axis(x))}, output_type=tf.{g.choice(INDEX)})"


@recipe(MatMul=[2], BatchMatMulV2=[3, 4, 2])
def matmul(g, ranks):
    a, flip_a, flip_b = g.tensor(SIGNED, ranks=ranks), g.chance(30), g.chance(30)
    sizes = (a.shape[-2 if flip_a else -1], g.size())
    batch = g.narrower(a.shape[:-2]) if a.rank > 2 else g.sizes(len(ranks) // 2)
    return f"tf.matmul({a}, {g.like(a, batch + (sizes[::-1] if flip_b else sizes))}, {flip_a}, {flip_b})"


# Softmax and losses


@recipe(Softmax="softmax", LogSoftmax="log_softmax")
def softmax(g, function):
    x = g.tensor(ranks=SOME_AXES)
    return f"tf.nn.{function}({x}, {g.choice([None, g.axis(x)])})"


@recipe("SoftmaxCrossEntropyWithLogits")
def cross_entropy(g):
    logits = g.tensor(ranks=SOME_AXES, least=1)
    axis = g.choice([-1, g.axis(logits)])
    labels = f"tf.nn.softmax({g.like(logits)}, {axis})"
    return f"tf.nn.softmax_cross_entropy_with_logits_v2({labels}, {logits}, {axis})"


@recipe("SparseSoftmaxCrossEntropyWithLogits")
def sparse_cross_entropy(g):
    logits = g.tensor(ranks=SOME_AXES)
    labels = g.indices(logits.shape[:-1], logits.shape[-1])
    return f"tf.nn.sparse_softmax_cross_entropy_with_logits(labels={labels}, logits={logits})"


@recipe("sigmoid_cross_entropy")
def sigmoid_cross_entropy(g):
    logits = g.tensor()
    return f"tf.nn.sigmoid_cross_entropy_with_logits(labels={g.like(logits)}, logits={logits})"


# Random numbers


def seed(g):
    return f"seed={g.between(0, 99)}"


@recipe(RandomUniform="random_uniform", RandomStandardNormal="random_normal", TruncatedNormal="truncated_normal")
def draw(g, function):
    low = g.tensor(WIDE, ())
    return f"tf.{function}({g.ints(g.sizes())}, {low}, 2.5, tf.{low.dtype}, {seed(g)})"


RECIPES.update(
    RandomUniformInt=lambda g: f"tf.random_uniform({g.ints(g.sizes())}, -2, 7, tf.{g.choice(INDEX)}, {seed(g)})",
    RandomShuffle=lambda g: f"tf.random_shuffle({g.input(g.choice(ANY), g.sizes(), frozen=True)}, {seed(g)})",
    Multinomial=lambda g: f"tf.multinomial({g.tensor(WIDE, ranks=[2])}, {g.ints(g.size())}, {seed(g)})",
    dropout=lambda g: f"tf.nn.dropout({g.tensor(WIDE)}, rate=0.25, {seed(g)})",
)


@recipe(LogUniformCandidateSampler="log_uniform", UniformCandidateSampler="uniform")
def candidates(g, kind):
    true = g.indices((g.size(), 2), 6, ["int64"])
    return f"list(tf.nn.{kind}_candidate_sampler({true}, 2, {g.size(1)}, {g.chance(50)}, 6, {seed(g)}))"


# Variables

RECIPES["VariableV2"] = lambda g: g.in_turn(f"tf.identity({g.target(SIGNED)})")
RECIPES["IsVariableInitialized"] = lambda g: f"tf.is_variable_initialized({g.target(SIGNED)})"


@recipe(Assign="assign", AssignAdd="assign_add", AssignSub="assign_sub")
def assign(g, function):
    variable = g.target(SIGNED)
    return g.in_turn(f"tf.{function}({variable}, {g.like(variable, frozen=True)})")


@recipe(ScatterUpdate="scatter_update", ScatterAdd="scatter_add", ScatterSub="scatter_sub")
def scatter(g, function):
    variable = g.target(SIGNED, [1, 2])
    indices = g.indices(g.sizes(g.between(0, 2)), variable.shape[0])
    rows = g.like(variable, () if g.chance(15) else indices.shape + variable.shape[1:], frozen=True)
    return g.in_turn(f"tf.{function}({variable}, {indices}, {rows})")


@recipe("StridedSliceAssign")
def slice_assign(g):
    variable = g.target(SIGNED, [1, 2])
    row = g.like(variable, variable.shape[1:], frozen=True)
    return g.in_turn(f"{variable}[:1].assign([{row}])")


# Branches and loops


@recipe("If")
def cond(g):
    results = [g.tensor() for _ in range(g.between(1, 2))]
    pred = g.choice([g.tensor(BOOL, ()), f"tf.reduce_sum({results[0]}) > 0.1"])
    branches = [g.function([], lambda: [g.choice([g.fitted(x)] * 4 + [x]) for x in results]) for _ in range(2)]
    return f"tf.cond({pred}, {', '.join(branches)})"


@recipe("gradients")
def gradients(g):
    x = g.tensor()
    y = f"weighted({x} * tf.reduce_sum(tf.cast({g.tensor()}, '{x.dtype}')))"
    return f"tf.convert_to_tensor(tf.gradients({y}, {x})[0])"


@recipe("While")
def while_loop(g):
    state = [g.tensor() for _ in range(g.between(1, 2))]
    counter, turns = g.input("int32", (), limits=(0, 1)), g.ints(g.choice([2, 3, 1, 0]))
    counter = replace(counter, static=[])
    body = g.function([counter, *state], lambda i, *state: [f"{i} + 1", *map(g.fitted, state)])
    limit = g.choice(["", "", ", maximum_iterations=2"])
    start = ", ".join([f"tf.reshape({counter}, [])", *[f"tf.identity({x})" for x in state]])
    return f"tf.while_loop(lambda i, *_: i < tf.reshape({turns}, []), {body}, ({start}), parallel_iterations=1{limit})"


@recipe("Scan")
def scan(g):
    function, elems = g.choice(["map_fn", "scan", "foldl", "foldr"]), g.tensor(ranks=SOME_AXES)
    row = replace(elems, shape=elems.shape[1:], static=elems.static and elems.static[1:])
    if function == "map_fn":
        body = g.function([row], lambda row: [g.fitted(row)])
        return f"tf.map_fn({body}, tf.identity({elems}), parallel_iterations=1)"
    start = g.tensor([elems.dtype]) if g.chance(60) or not elems.shape[0] else None
    body = g.function([start or row, row], lambda total, row: [g.fitted(total)])
    options = "parallel_iterations=1" + ", reverse=True" * (function == "scan" and g.chance(30))
    return f"tf.{function}({body}, tf.identity({elems}), {start and f'tf.identity({start})'}, {options})"


@recipe("slices_in_a_loop")
def slices_in_a_loop(g):
    x = g.tensor(ranks=[2, 3], least=1)
    piece = g.choice([f"{x}[:, t]", f"tf.gather({x}, t, axis=1)", f"tf.reduce_sum({x}[:, t:], 1)"])
    body = f"lambda t, h: (t + 1, shaped(tf.sin(h + {piece}), h))"
    return f"tf.while_loop(lambda t, _: t < tf.shape({x})[1], {body}, (0, tf.reduce_mean({x}, 1)))[1]"


@recipe("NewTensorArray")
def tensor_array(g):
    x = g.tensor(WIDE, ranks=SOME_AXES, least=1)
    rows = f"tf.TensorArray('{x.dtype}', 0, True, False).unstack({x})"
    body = "lambda t, rows: (t + 1, rows.write(rows.size(), tf.sin(rows.read(t) * rows.read(0))))"
    grown = f"tf.while_loop(lambda t, _: t < {g.between(0, 2)}, {body}, (0, {rows}), parallel_iterations=1)[1]"
    return f"tf.reshape({grown}.{g.choice(['stack()', 'read(0)', 'gather([0])'])}, [-1])"


@recipe("ReverseSequence")
def reverse_sequence(g):
    x = g.tensor(NUMBER, ranks=[2, 3], least=1)
    steps, examples = g.choice([(0, 1), (1, 0), (x.rank - 1, 0)])
    lengths = [g.between(0, x.shape[steps]) for _ in range(x.shape[examples])]
    return f"tf.reverse_sequence({x}, {g.ints(lengths)}, {steps}, {examples})"


# Repeating and padding


@recipe("Tile")
def tile(g):
    x = g.tensor(ANY)
    return f"tf.tile({x}, {g.ints([g.size() for _ in x.shape])})"


@recipe("ReverseV2")
def reverse(g):
    x = g.tensor(ANY)
    return f"tf.reverse({x}, {g.ints(some_axes(g, x))})"


@recipe(Pad=False, PadV2=True)
def pad(g, with_value):
    x = g.tensor(NUMBER, ranks=SOME_AXES)
    margins = [[g.between(0, 2), g.between(0, 1)] for _ in x.shape]
    return f"tf.pad({x}, {g.ints(margins)}, constant_values={g.like(x, ()) if with_value else 0})"


@recipe("MirrorPad")
def mirror_pad(g):
    x, mode = g.tensor(NUMBER, ranks=SOME_AXES, least=1), g.choice(["REFLECT", "SYMMETRIC"])
    margins = [[g.between(0, min(size, 4) - (mode == "REFLECT")) for _ in range(2)] for size in x.shape]
    return f"tf.pad({x}, {g.ints(margins)}, '{mode}')"


# Running totals, ranks and groups


@recipe(Cumsum=("cumsum", ANYWHERE), Cumprod=("cumprod", "(tf.cos({}) + 1.25)"))
def running(g, variant):
    function, domain = variant
    x = g.tensor(NUMBER if domain is ANYWHERE else FLOAT, ranks=SOME_AXES)
    return f"tf.{function}({inside(g, domain, x)}, {g.ints(g.axis(x))}, {g.chance(40)}, {g.chance(40)})"


@recipe("TopKV2")
def top_k(g):
    x = g.tensor(NUMBER, ranks=SOME_AXES)
    return f"tf.nn.top_k({x}, {g.ints(g.between(0, x.shape[-1]))})"


@recipe("InTopKV2")
def in_top_k(g):
    x = g.tensor(WIDE, ranks=[2])
    return f"tf.nn.in_top_k(tf.to_float({x}), {g.indices(x.shape[:1], x.shape[1])}, {g.between(1, 3)})"


@recipe(sort="sort", argsort="argsort")
def sort(g, function):
    x = g.tensor(SIGNED, ranks=SOME_AXES)
    return f"tf.{function}({x}, {g.choice([-1, g.axis(x)])}, '{g.choice(['ASCENDING', 'DESCENDING'])}')"


@recipe("boolean_mask")
def boolean_mask(g):
    x = g.tensor(ANY, ranks=SOME_AXES)
    start = g.between(0, x.rank - 1)
    return f"tf.boolean_mask({x}, {g.tensor(BOOL, x.shape[start : g.between(start + 1, x.rank)])}, axis={start})"


@recipe("embedding_lookup")
def embedding_lookup(g):
    table = g.tensor(WIDE, ranks=[2, 3])
    ids = g.indices(g.sizes(g.between(0, 2)), table.shape[0])
    return f"tf.nn.embedding_lookup({table}, {ids}, max_norm={g.choice([None, None, 1.25])})"


@recipe("Assert")
def assertion(g):
    x = g.tensor(NUMBER)
    return f"tf.tuple([{x}], control_inputs=[tf.Assert(tf.size({x}) < {g.choice([99999, 99999, 6])}, [{x}])])"


# Statistics


@recipe(norm="norm({}, axis={}", l2_normalize="nn.l2_normalize({}, {}", moments="nn.moments({}, [{}]")
def statistic(g, call):
    x = g.tensor(WIDE, ranks=SOME_AXES, least=1)
    return f"tf.{call.format(x, g.axis(x))})"


@recipe("batch_normalization")
def batch_normalization(g):
    x = g.tensor(WIDE, ranks=SOME_AXES)
    mean, variance, offset, scale = (g.like(x, x.shape[-1:]) for _ in range(4))
    return f"tf.nn.batch_normalization({x}, {mean}, {POSITIVE.format(variance)}, {offset}, {scale}, 0.001)"


# Matrices


def matrices(g, kind=WIDE, square=False):
    size = g.size()
    return g.tensor(kind, (*g.sizes(g.choice([0, 0, 1])), size, size if square else g.size()))


def invertible(g, symmetric=False):
    """A matrix, and an expression of its shape whose diagonal outweighs the rest, with well-spaced eigenvalues."""
    x = matrices(g, square=True)
    small = f"tf.sin({x} + tf.matrix_transpose({x}))" if symmetric else f"tf.sin({x})"
    return x, f"({small} * 0.125 + np.diag(np.arange(1, {x.shape[-1] + 1})).astype('{x.dtype}'))"


RECIPES.update(
    MatrixDiag=lambda g: f"tf.matrix_diag({g.tensor(NUMBER, [g.size() for _ in range(g.between(1, 2))])})",
    MatrixDiagPart=lambda g: f"tf.matrix_diag_part({matrices(g, NUMBER)})",
    MatrixInverse=lambda g: f"tf.matrix_inverse({invertible(g)[1]}, {g.chance(40)})",
    MatrixDeterminant=lambda g: f"tf.matrix_determinant({invertible(g)[1]})",
    Cholesky=lambda g: f"tf.cholesky({invertible(g, symmetric=True)[1]})",
    # The signs of eigenvectors and singular vectors are arbitrary, so they are squared.
    SelfAdjointEigV2=lambda g: f"[part * part for part in tf.self_adjoint_eig({invertible(g)[1]})]",
    diag=lambda g: f"tf.diag({g.tensor(SIGNED, (g.size(),) * g.between(1, 2))})",
    trace=lambda g: f"tf.trace({matrices(g, SIGNED)})",
    eye=lambda g: f"tf.eye({g.ints(g.size())}, {g.choice([None, g.size()])}, dtype=tf.{g.choice(g.dtypes(WIDE))})",
)


@recipe("MatrixSetDiag")
def set_diag(g):
    x = matrices(g, NUMBER)
    return f"tf.matrix_set_diag({x}, {g.like(x, (*x.shape[:-2], min(x.shape[-2:])))})"


@recipe("MatrixBandPart")
def band_part(g):
    x = matrices(g, NUMBER)
    return f"tf.matrix_band_part({x}, {', '.join(g.ints(g.between(-1, size)) for size in x.shape[-2:])})"


@recipe("MatrixSolve")
def solve(g):
    x, matrix = invertible(g)
    return f"tf.matrix_solve({matrix}, {g.like(x, (*x.shape[:-1], g.size()))}, {g.chance(40)})"


@recipe("Svd")
def svd(g):
    rows, columns = g.size(1), g.size(1)
    x = g.tensor(WIDE, (*g.sizes(g.choice([0, 0, 1]), least=1), rows, columns))
    spaced = f"(np.eye({rows}, {columns}) * np.arange(1, {columns + 1})).astype('{x.dtype}')"
    return f"[part * part for part in tf.svd(tf.sin({x}) * 0.125 + {spaced})]"


@recipe("tensordot")
def tensordot(g):
    a = g.tensor(WIDE, ranks=SOME_AXES)
    axis = g.between(0, a.rank - 1)
    return f"tf.tensordot({a}, {g.like(a, (g.size(), a.shape[axis]))}, [[{axis}], [1]])"


@recipe("einsum")
def einsum(g):
    equation = g.choice(["ij,jk->ik", "bij,bjk->bki", "i,i->", "i,j->ij", "ijk,kj->i", "ij,jk,kl->il", "ij->ji"])
    sizes, dtype = {letter: g.size() for letter in "bijkl"}, g.choice(g.dtypes(WIDE))
    terms = [g.tensor([dtype], [sizes[letter] for letter in term]) for term in equation.split("->")[0].split(",")]
    return f"tf.einsum('{equation}', {', '.join(map(str, terms))})"


# Images


def window(g):
    return f"[1, {g.choice([1, 2])}, {g.choice([1, 2, 3])}, 1], '{g.choice(['SAME', 'VALID'])}'"


def images(g):
    return g.tensor(shape=(g.size(), g.between(3, 5), g.between(3, 5), g.size(1)))


@recipe("Conv2D")
def conv2d(g):
    x = images(g)
    return f"tf.nn.conv2d({x}, {g.like(x, (g.between(1, 3), g.between(1, 3), x.shape[3], g.size(1)))}, {window(g)})"


@recipe(MaxPool="max_pool", AvgPool="avg_pool")
def pool(g, function):
    return f"tf.nn.{function}({images(g)}, [1, {g.choice([2, 3, 1])}, {g.choice([2, 3, 1])}, 1], {window(g)})"


# Summaries. Their bytes are tests/storage/test_summaries.py's business.

RECIPES.update(
    ScalarSummary=lambda g: f"tf.equal(tf.summary.scalar('s', {g.tensor(NUMBER, ())}), '')",
    HistogramSummary=lambda g: f"tf.equal(tf.summary.histogram('h', {g.tensor(NUMBER)}), '')",
    ImageSummary=lambda g: f"tf.equal(tf.summary.image('i', {g.tensor(FLOAT, (2, 3, 2, g.choice([1, 3, 4])))}), '')",
    TensorSummaryV2=lambda g: f"tf.equal(tf.summary.text('t', {g.tensor(['string'])}), '')",
    MergeSummary=lambda g: f"tf.equal(tf.summary.merge([tf.summary.scalar('s', {g.tensor(NUMBER, ())})]), '')",
)
