"""`tf.logging`: Python's own logging, under TensorFlow's name. minigraph itself logs nothing."""

import logging
from logging import DEBUG, ERROR, FATAL, INFO, WARN

from minigraph.namespace import publish

__all__ = [
    "DEBUG", "ERROR", "FATAL", "INFO", "WARN", "debug", "error", "fatal", "get_verbosity", "info", "log",
    "set_verbosity", "warn", "warning",
]  # fmt: skip

_logger = logging.getLogger("tensorflow")
if not logging.getLogger().handlers:
    _logger.addHandler(logging.StreamHandler())
    _logger.handlers[-1].setFormatter(logging.Formatter(logging.BASIC_FORMAT))

debug, info, warning, error, fatal = _logger.debug, _logger.info, _logger.warning, _logger.error, _logger.critical
log, warn = _logger.log, warning


def set_verbosity(v: int | str) -> None:
    """Show only the messages of this level and above."""
    _logger.setLevel(v)


def get_verbosity() -> int:
    """The lowest level that is shown."""
    return _logger.getEffectiveLevel()


publish(__name__)
