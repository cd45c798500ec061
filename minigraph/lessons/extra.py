"""The packages of the `tutorials` extra, which a plain install lacks."""

from importlib.util import find_spec


def require(package: str) -> None:
    """If a package is absent, stop and say how to get it."""
    if find_spec(package) is None:
        raise SystemExit(
            f"This lesson needs {package}. Install minigraph with its tutorials extra: "
            'in the checkout, pip install ".[tutorials]"'
        )
