"""`tf.test`: unit tests, gradient checks, and what scripts ask before they choose a device."""

from typing import TYPE_CHECKING, Any

from minigraph.namespace import publish
from minigraph.test.jacobians import compute_gradient, compute_gradient_error

if TYPE_CHECKING:
    from minigraph.test.case import TestCase, main


def is_gpu_available(cuda_only: bool = False, min_cuda_compute_capability: Any = None) -> bool:
    """Always False."""
    return False


def is_built_with_cuda() -> bool:
    """Always False."""
    return False


def gpu_device_name() -> str:
    """Empty, which means that there is no GPU."""
    return ""


__all__ = [
    "TestCase", "compute_gradient", "compute_gradient_error", "gpu_device_name", "is_built_with_cuda",
    "is_gpu_available", "main",
]  # fmt: skip

publish(__name__, {"minigraph.test.case": ["TestCase", "main"]})
