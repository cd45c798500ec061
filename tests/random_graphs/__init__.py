"""Random graphs. Each is a short script on the public `tf` API, so a failure prints its own reproducer.

    recipes.py      for each op type, how to write a call that builds it
    writer.py       strings recipes together into a script
    script.py       builds and runs a script, on minigraph or on TensorFlow
    checks.py       what must hold of any graph: ops/test_registry.py and test_random_graphs.py apply these
    differences.py  compares with TensorFlow, and lists where minigraph differs on purpose

To run the same graphs on TensorFlow 1.15.5, from the project's root, given a Python (3.7) that has it:

    python -m tests.random_graphs PYTHON --count 5000

This compares values, gradients, dtypes, static shapes and which inputs are refused. It counts the differences by
kind, and fails if one is not explained. `--show SEED` prints one script and what each side made of it.
"""
