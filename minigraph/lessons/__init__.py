"""The plumbing that the lessons share: options, figures, data and the checks of exercises."""

from minigraph.lessons.exercises import exercise, expect
from minigraph.lessons.iris import load_iris
from minigraph.lessons.lesson import Lesson
from minigraph.lessons.table import read_columns

__all__ = ["Lesson", "exercise", "expect", "load_iris", "read_columns"]
