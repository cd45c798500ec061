"""`tf.test`: what scripts ask before they choose a device."""

from typing import Any

from minigraph.namespace import publish


def is_gpu_available(cuda_only: bool = False, min_cuda_compute_capability: Any = None) -> bool:
    """Always False."""
    return False


def is_built_with_cuda() -> bool:
    """Always False."""
    return False


def gpu_device_name() -> str:
    """Empty, which means that there is no GPU."""
    return ""


__all__ = ["gpu_device_name", "is_built_with_cuda", "is_gpu_available"]

publish(__name__)
