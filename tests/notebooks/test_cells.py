"""What errors, traces and listings say in a notebook."""


def test_a_graph_built_in_one_cell_runs_in_the_next(notebook):
    notebook.run("import minigraph as tf\ny = tf.constant(6) * 7")
    assert notebook.text("print(tf.Session().run(y))") == "42"
    notebook.reopen_untrusted()
    notebook.cells.last.get_by_text("42").wait_for()
