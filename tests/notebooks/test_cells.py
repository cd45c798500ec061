"""Errors, traces, stepping and queues in a real notebook."""

MODEL = """import minigraph as tf
x = tf.placeholder(tf.float32, [None, 1])
W = tf.Variable([[0.5]])
cost = tf.reduce_mean(tf.square(tf.matmul(x, W)))
train = tf.train.GradientDescentOptimizer(0.1).minimize(cost)
sess = tf.Session()
sess.run(W.initializer)"""
STEP = """with tf.debug.stepping():
    sess.run(train, {x: [[1], [2]]})
print("W is", sess.run(W))"""
QUEUE = """import threading, minigraph as tf
queue = tf.FIFOQueue(2, tf.int32)
put, take, sess = queue.enqueue(7), queue.dequeue(), tf.Session()"""
WAIT = """from minigraph.data.queues.waiting import _asleep
def might_yet_feed():
    while not _asleep:
        pass
    print("waiting", flush=True)
    threading.Event().wait()
threading.Thread(target=might_yet_feed, daemon=True).start()
sess.run(take)"""


def test_a_line_is_cited_by_the_number_beside_its_cell(notebook):
    notebook.run(MODEL)
    assert "built at Cell In[1], line 2   x = tf.placeholder(" in notebook.text("sess.run(cost)")
    assert "Cell In[1], line 4" in notebook.text("print(tf.debug.trace(cost, [W], {x: [[1]]}, session=sess))")
    notebook.run(MODEL, cell=1)
    assert "built at Cell In[4], line 2   x = " in notebook.text("old_x = x\nsess.run(cost)")
    notebook.run("# edited\n" + MODEL, cell=1)
    assert "built at Cell In[6], line 3   x = " in notebook.text("sess.run(cost)")
    assert "built at Cell In[4], line 2   x = " in notebook.text("sess.run(old_x)")


def test_an_error_shows_the_users_frames_and_the_rest_on_request(notebook):
    notebook.run(MODEL)
    for mode in ["Plain", "Context"]:
        shown = notebook.text(
            f"%xmode {mode}\ndef half(a):\n    return 1 / 0\nsess.run(tf.py_func(half, [W], W.dtype))"
        )
        assert "return 1 / 0" in shown and ".py:" not in shown and "UnknownError: Cannot run" in shown
    shown = notebook.text("sess.run(cost)")
    assert "----> 1 sess.run(cost)" in shown and "You must feed" in shown and len(shown.splitlines()) < 10
    assert "in Session.run" in notebook.text("%env MINIGRAPH_TRACEBACK=full\n%tb")


def test_stepping_uses_jupyterlabs_debugger_while_it_is_on_and_pdb_otherwise(notebook):
    def in_pdb():
        output = notebook.start(STEP)
        notebook.answer("p 'the cost is %s' % cost")
        notebook.answer("continue")
        notebook.finish()
        return output.inner_text()

    def in_the_debugger():
        output = notebook.start(STEP)
        notebook.page.locator(".jp-DebuggerEditor-highlight:visible", has_text="d_").wait_for()
        notebook.command("debugger:continue")
        notebook.finish()
        notebook.page.locator(".lm-DockPanel-tabBar").get_by_text(".ipynb").click()
        return output.inner_text()

    notebook.run(MODEL)
    shown = in_pdb()
    assert "(Cell In[2], line 2)" in shown and "the cost is 0.625" in shown and "W is [[0.25]]" in shown
    notebook.switch_debugger(on=True)
    assert "W is [[0.125]]" in in_the_debugger()
    notebook.switch_debugger(on=False)
    shown = in_pdb()
    assert "W is [[0.0625]]" in shown and "warning" not in shown.lower()


def test_the_kernels_own_threads_give_an_empty_queue_no_hope(notebook):
    notebook.run(QUEUE)
    assert "The queue 'fifo_queue'" in notebook.text("sess.run(take)")
    assert notebook.text("threading.Timer(1, sess.run, [put]).start()\nprint(sess.run(take))") == "7"
    notebook.switch_debugger(on=True)  # which starts more of them
    assert "The queue 'fifo_queue'" in notebook.text("sess.run(take)")


def test_interrupting_the_kernel_ends_a_wait(notebook):
    notebook.run(QUEUE)
    output = notebook.start(WAIT)
    output.get_by_text("waiting").wait_for()
    notebook.command("notebook:interrupt-kernel")
    notebook.finish()
    assert "KeyboardInterrupt" in output.inner_text() and "waiting.py" not in output.inner_text()
    assert notebook.text("sess.run(put)\nprint(sess.run(take))") == "7"
