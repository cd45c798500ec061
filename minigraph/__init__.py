"""A miniature TensorFlow 1 on NumPy: `import minigraph as tf`.

This file only says where each public name lives. A name loads on first use, so that importing is quick. Editors and
mypy read the same list from __init__.pyi, which `python docs/generate_api.py` writes.
"""

from minigraph.compat.spellings import OLD_NAMES
from minigraph.namespace import publish, table
from minigraph.ops import operators as _operators  # noqa: F401

__version__ = "0.1.0"
newaxis = None

_HOMES = table(
    {
        "autodiff": "gradients",
        "compat.homes": "contrib debugging initializers linalg logging math random test",
        "compat.odds_and_ends": "is_tensor model_variables moving_average_variables tables_initializer",
        "compat.old": "concat split",
        "compat.switches": "disable_eager_execution disable_resource_variables disable_v2_behavior executing_eagerly",
        "control_flow.case": "case",
        "control_flow.cond": "cond",
        "control_flow.functional": "foldl foldr map_fn scan while_loop",
        "graph.build": "build convert_to_tensor",
        "graph.defaults": "get_default_session",
        "graph.dtypes": "DType as_dtype bool float16 float32 float64 int8 int16 int32 int64 string uint8 uint16",
        "graph.errors": "OpError",
        "graph.graph": "Graph get_default_graph reset_default_graph",
        "graph.opdef": "OpDef Spec not_differentiable",
        "graph.scopes": "GraphKeys add_to_collection add_to_collections control_dependencies device get_collection "
        "get_collection_ref name_scope set_random_seed",
        "graph.tensor": "Operation Tensor",
        "graph.tensor_shape": "Dimension TensorShape broadcast_static_shape",
        "ops.arithmetic": "abs add add_n div divide floor_div floordiv log maximum minimum mod multiply negative pow "
        "realdiv sign square squared_difference subtract truediv",
        "ops.assertions": "Assert assert_equal assert_greater assert_greater_equal assert_less assert_less_equal "
        "assert_none_equal",
        "ops.basic": "cast constant group identity no_op placeholder placeholder_with_default stop_gradient to_double "
        "to_float to_int32 to_int64 tuple=tuple_",
        "ops.broadcasting": "broadcast_to",
        "ops.clipping": "clip_by_global_norm clip_by_norm clip_by_value global_norm",
        "ops.contraction": "einsum tensordot",
        "ops.creation": "fill linspace one_hot ones ones_like range zeros zeros_like",
        "ops.cumulative": "cumprod cumsum",
        "ops.diagonals": "diag diag_part eye matrix_band_part matrix_diag matrix_diag_part matrix_set_diag "
        "matrix_transpose trace",
        "ops.formulas": "accumulate_n cross div_no_nan log_sigmoid scalar_mul",
        "ops.functions": "acos asin atan ceil cos cosh exp expm1 floor log1p reciprocal round rsqrt sigmoid sin sinh "
        "sqrt tan tanh",
        "ops.gathering": "IndexedSlices gather gather_nd scatter_nd unique unsorted_segment_sum",
        "ops.joining": "stack unstack",
        "ops.linalg": "cholesky cholesky_solve matrix_determinant matrix_inverse matrix_solve matrix_triangular_solve "
        "self_adjoint_eig self_adjoint_eigvals svd",
        "ops.logic": "equal greater greater_equal is_finite is_inf is_nan less less_equal logical_and logical_not "
        "logical_or logical_xor not_equal where where_v2",
        "ops.lookup": "boolean_mask confusion_matrix dynamic_partition segment_mean segment_sum sequence_mask "
        "unsorted_segment_mean",
        "ops.matmul": "matmul",
        "ops.python": "Print check_numerics py_func",
        "ops.random": "multinomial random_normal random_shuffle random_uniform truncated_normal",
        "ops.ranking": "argsort sort",
        "ops.reductions": "arg_max arg_min argmax argmin count_nonzero reduce_all reduce_any reduce_logsumexp "
        "reduce_max reduce_mean reduce_min reduce_prod reduce_sum",
        "ops.shaping": "expand_dims invert_permutation rank reshape shape size squeeze transpose",
        "ops.slicing": "slice strided_slice",
        "ops.state": "assign assign_add assign_sub is_variable_initialized scatter_add scatter_sub scatter_update",
        "ops.statistics": "norm",
        "ops.tiling": "meshgrid pad reverse tile",
        "runtime.config": "ConfigProto GPUOptions GraphOptions OptimizerOptions RunMetadata RunOptions",
        "runtime.session": "InteractiveSession Session",
        "second_derivatives": "hessians",
        "summary": "Event HistogramProto Summary",
        "variables.initializers": "constant_initializer glorot_normal_initializer glorot_uniform_initializer "
        "ones_initializer random_normal_initializer random_uniform_initializer truncated_normal_initializer "
        "variance_scaling_initializer zeros_initializer",
        "variables.sharing": "AUTO_REUSE VariableScope get_variable get_variable_scope variable_scope",
        "variables.variable": "Variable global_variables global_variables_initializer local_variables "
        "local_variables_initializer report_uninitialized_variables trainable_variables variables_initializer",
    }
)
_HOMES |= {name: f"minigraph.graph.{name}" for name in ("dtypes", "errors", "nest")}
_HOMES |= {
    name: f"minigraph.{name}" for name in ("compat", "debug", "layers", "losses", "metrics", "nn", "summary", "train")
}

__all__ = sorted([*_HOMES, "newaxis"])
publish(__name__, _HOMES | OLD_NAMES | table({"compat.alias": "load_ipython_extension unload_ipython_extension"}))
