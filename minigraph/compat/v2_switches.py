"""What a script calls to make TensorFlow 2 behave like TensorFlow 1. minigraph already does."""


def disable_eager_execution() -> None:
    """Does nothing: minigraph always builds a graph."""


def disable_v2_behavior() -> None:
    """Does nothing: minigraph always behaves like TensorFlow 1."""


def disable_resource_variables() -> None:
    """Does nothing: minigraph has one kind of variable."""


def executing_eagerly() -> bool:
    """Always False."""
    return False
