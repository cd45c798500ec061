"""Other spellings of names, from TensorFlow 0.x to 1.15, and what each means now."""

from minigraph.namespace import table

OLD_NAMES = table(
    {
        "": "mul=multiply sub=subtract neg=negative inv=reciprocal floormod=mod half=float16 double=float64 "
        "lin_space=linspace "
        "reverse_v2=reverse all_variables=global_variables initialize_all_variables=global_variables_initializer "
        "initialize_variables=variables_initializer initialize_local_variables=local_variables_initializer "
        "batch_cholesky=cholesky batch_matrix_inverse=matrix_inverse "
        "batch_matrix_determinant=matrix_determinant batch_matrix_solve=matrix_solve batch_matrix_diag=matrix_diag",
        "compat.old": "pack unpack select batch_matmul op_scope",
        "compat.old_summaries": "scalar_summary histogram_summary image_summary merge_summary merge_all_summaries",
    }
)
