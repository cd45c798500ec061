"""The plumbing that the lessons share: options, figures and data. No TensorFlow code lives here."""

from minigraph.lessons.iris import load_iris
from minigraph.lessons.lesson import Lesson
from minigraph.lessons.table import read_columns

__all__ = ["Lesson", "load_iris", "read_columns"]
