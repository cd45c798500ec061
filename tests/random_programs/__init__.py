"""Random training programs. Each is a short TF1 script, trained for twelve steps on minigraph and on TensorFlow.

    models.py     writes variables, and the expressions that predict from them
    writer.py     writes a program: train ops, writes, reads and averages, in order or side by side
    training.py   trains a program, on minigraph or on TensorFlow
    reference.py  what TensorFlow makes of a program. This runs on Python 3.7
    verdicts.py   tells an answer from a race, and compares minigraph with the answer
    sample.py     the answers that tests/test_random_programs.py checks without TensorFlow

From the project's root, given a Python that has TensorFlow 1.15.5:

    python -m tests.random_programs PYTHON --first 0 --count 2000

A program ends with `runs`, the fetches of each `Session.run` in a step. If it has accesses that nothing orders, it also
has `unordered`, which lists them in the order that minigraph's rules for a run give them. TensorFlow may answer such a
program either way, so its answer is taken with that order forced on it.
"""
