"""The packages of the `tutorials` extra, which a plain install lacks."""

from importlib.util import find_spec
from pathlib import Path


def require(package: str) -> Path:
    """The folder of an installed package, without importing it. If it is absent, stop and say how to get it."""
    spec = find_spec(package)
    if spec is None or spec.origin is None:
        raise SystemExit(
            f"This lesson needs {package}. Install minigraph with its tutorials extra: "
            'in the checkout, pip install ".[tutorials]"'
        )
    return Path(spec.origin).parent
