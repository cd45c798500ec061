"""The namespaces that only gather names from elsewhere: tf.contrib, and the homes that TensorFlow 1.13 added."""

import sys
from types import ModuleType

from minigraph.namespace import publish, table


def _namespace(path: str, homes: dict[str, str]) -> ModuleType:
    module = sys.modules[f"minigraph.{path}"] = ModuleType(f"minigraph.{path}", f"`tf.{path}`.")
    names = table(homes)
    vars(module)["__all__"] = sorted(names)
    publish(module.__name__, names)
    return module


math = _namespace(
    "math",
    {
        "": "abs accumulate_n acos add add_n argmax argmin asin atan ceil confusion_matrix cos cosh count_nonzero "
        "cumprod cumsum divide divide_no_nan=div_no_nan equal exp expm1 floor floordiv floormod greater greater_equal "
        "invert_permutation is_finite is_inf is_nan less less_equal log log1p log_sigmoid logical_and logical_not "
        "logical_or logical_xor maximum minimum mod multiply negative not_equal pow reciprocal reduce_all reduce_any "
        "reduce_logsumexp reduce_max reduce_mean reduce_min reduce_prod reduce_sum round rsqrt scalar_mul "
        "segment_mean segment_sum sigmoid sign sin sinh sqrt square squared_difference subtract tan tanh truediv "
        "unsorted_segment_mean unsorted_segment_sum",
        "nn": "in_top_k l2_normalize log_softmax softmax softplus softsign top_k zero_fraction",
        "ops.arithmetic": "multiply_no_nan",
        "ops.statistics": "reduce_std reduce_variance",
    },
)
random = _namespace(
    "random",
    {
        "": "multinomial normal=random_normal set_random_seed shuffle=random_shuffle truncated_normal "
        "uniform=random_uniform",
        "ops.random": "categorical",
    },
)
linalg = _namespace(
    "linalg",
    {
        "": "band_part=matrix_band_part cholesky cholesky_solve cross det=matrix_determinant diag=matrix_diag "
        "diag_part=matrix_diag_part eigh=self_adjoint_eig eigvalsh=self_adjoint_eigvals einsum eye global_norm "
        "inv=matrix_inverse matmul matrix_transpose norm set_diag=matrix_set_diag solve=matrix_solve svd "
        "tensor_diag=diag tensor_diag_part=diag_part tensordot trace transpose=matrix_transpose "
        "triangular_solve=matrix_triangular_solve",
        "nn": "l2_normalize",
    },
)
initializers = _namespace(
    "initializers",
    {
        "": "constant=constant_initializer global_variables=global_variables_initializer "
        "glorot_normal=glorot_normal_initializer glorot_uniform=glorot_uniform_initializer "
        "local_variables=local_variables_initializer ones=ones_initializer random_normal=random_normal_initializer "
        "random_uniform=random_uniform_initializer truncated_normal=truncated_normal_initializer "
        "variables=variables_initializer variance_scaling=variance_scaling_initializer zeros=zeros_initializer",
        "compat.named_initializers": "he_normal he_uniform lecun_normal lecun_uniform",
    },
)
debugging = _namespace(
    "debugging",
    {
        "": "Assert assert_equal assert_greater assert_greater_equal assert_less assert_less_equal assert_none_equal "
        "check_numerics is_finite is_inf is_nan"
    },
)
logging = _namespace(
    "logging",
    {"compat.logs": "DEBUG ERROR FATAL INFO WARN debug error fatal get_verbosity info log set_verbosity warn warning"},
)
contrib_layers = _namespace(
    "contrib.layers",
    {
        "compat.contrib_layers": "avg_pool2d batch_norm conv2d convolution2d=conv2d dropout flatten fully_connected "
        "linear max_pool2d",
        "compat.named_initializers": "variance_scaling_initializer xavier_initializer "
        "xavier_initializer_conv2d=xavier_initializer",
        "compat.regularizers": "apply_regularization l1_l2_regularizer l1_regularizer l2_regularizer sum_regularizer",
    },
)
contrib_framework = _namespace(
    "contrib.framework",
    {
        "": "get_model_variables=model_variables is_tensor nest",
        "variables.global_step": "create_global_step get_global_step get_or_create_global_step",
    },
)
contrib = _namespace("contrib", {"compat.homes": "framework=contrib_framework layers=contrib_layers"})
test = _namespace("test", {"compat.odds_and_ends": "gpu_device_name is_built_with_cuda is_gpu_available"})
