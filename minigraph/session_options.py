"""TensorFlow's options for devices, threads and profiling. Only timeouts and intra-op threads have an effect."""

from types import SimpleNamespace
from typing import Any


class GPUOptions(SimpleNamespace):
    pass


class OptimizerOptions(SimpleNamespace):
    L0, L1 = -1, 0
    OFF, DEFAULT, ON_1, ON_2 = -1, 0, 1, 2


class GraphOptions(SimpleNamespace):
    def __init__(self, **options: Any) -> None:
        super().__init__(**{"optimizer_options": OptimizerOptions(), **options})


class ConfigProto(SimpleNamespace):
    def __init__(self, **options: Any) -> None:
        defaults = {"gpu_options": GPUOptions(), "graph_options": GraphOptions(), "device_count": {}}
        defaults |= {"operation_timeout_in_ms": 0, "intra_op_parallelism_threads": 0, "inter_op_parallelism_threads": 0}
        super().__init__(**{"allow_soft_placement": False, "log_device_placement": False, **defaults, **options})


class RunOptions(SimpleNamespace):
    NO_TRACE, SOFTWARE_TRACE, HARDWARE_TRACE, FULL_TRACE = range(4)
    timeout_in_ms = 0


class RunMetadata(SimpleNamespace):
    """Stays empty: minigraph does not profile."""
