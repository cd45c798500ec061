"""Names that TensorFlow once had, and what each means now."""

OLD_NAMES = {
    "initialize_all_variables": "minigraph:global_variables_initializer",
}
