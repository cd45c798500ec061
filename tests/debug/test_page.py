"""The page, in headless Chromium."""

import runpy
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

import minigraph as tf
from minigraph import debug
from tests.file_names import needs_utf8_names, on_disk

pytest.importorskip("pygraphviz")


@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api")
    with api.sync_playwright() as playwright:
        paths = [*map(shutil.which, ["chromium", "google-chrome"]), playwright.chromium.executable_path]
        path = next((path for path in paths if path and Path(path).exists()), None)
        if path is None:
            pytest.skip("needs Chromium")
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def page(browser):
    page, problems = browser.new_page(viewport={"width": 1280, "height": 720}, reduced_motion="reduce"), []
    page.on("pageerror", problems.append)
    page.on("request", lambda request: request.url.startswith("file:") or problems.append(request.url))
    yield page
    page.close()
    assert not problems


@pytest.fixture
def show(page, tmp_path):
    def show(trace):
        trace.save(tmp_path / on_disk("päge.html"))
        page.goto((tmp_path / on_disk("päge.html")).as_uri())

    return show


def press(page, key, times=1):
    for _ in range(times):
        page.keyboard.press(key)


def text(page, selector):
    return page.locator(f"{selector}:visible").all_text_contents()


def diamond():
    x = tf.placeholder(tf.float32, [])
    a = tf.square(x)
    b = tf.sin(x)
    y = a * b
    return debug.trace(y, [x], {x: 2.0})


def test_the_arrow_keys_go_forward_through_values_and_back_through_gradients(page, show):
    show(diamond())
    assert text(page, ".node .value") == ["2"]
    lit = []
    for _ in range(7):
        press(page, "ArrowRight")
        lit.append((*text(page, "#phase"), *text(page, ".node.current .name")))
    assert lit == [("Forward", name) for name in "aby"] + [("Backward", name) for name in "yyba"]
    assert text(page, "#source") == ["a = tf.square(x)"]
    assert text(page, ".symbols") == ["dL/dx += dL/da · 2 · x", "dL/dx"]
    assert text(page, ".figure > :first-child") == ["0.9093", "2", "3.637", "−1.665", "3.637", "1.973"]
    assert text(page, ".node .gradient") == ["1.973", "0.9093", "4", "1"]
    press(page, "ArrowLeft")
    assert text(page, ".node .gradient")[0] == "−1.665 + …"
    press(page, "ArrowRight", 5)
    assert text(page, "#count") == ["9 / 9"]
    press(page, "Home")
    assert text(page, ".node .gradient") == []
    page.locator(".node").nth(2).click()
    assert text(page, "#heading") == ["Compute b"]


# At each step: is the lit node on the stage and large enough to read, and does the rule fit its panel?
FAULTS = """() => frames.flatMap((frame, place) => {
  show(place, false);
  const room = stage.getBoundingClientRect(), sheet = byId("sheet");
  const box = frame.enters ? null : nodes[frame.node]?.element.getBoundingClientRect();
  const seen = !box || (box.left >= 0 && box.right <= room.right && box.top >= room.top && box.bottom <= room.bottom);
  const fits = [sheet, document.documentElement].every((part) => part.scrollWidth <= part.clientWidth);
  const type = [...sheet.querySelectorAll("*")].map((part) => parseFloat(getComputedStyle(part).fontSize));
  return seen && fits && Math.min(...type) >= 12 && !(box?.height < 58) ? [] : [frame.heading];
})"""


def test_a_large_graph_with_large_tensors_stays_legible_and_small(page, show):
    h = x = tf.placeholder(tf.float32, [None, 100])
    for layer in range(30):
        with tf.name_scope(f"layer{layer}"):
            h = tf.tanh(tf.matmul(h, tf.Variable(np.eye(100, dtype="f4"))) + tf.Variable(tf.zeros([100])))
    with tf.Session() as sess:
        sess.run(tf.global_variables_initializer())
        trace = debug.trace(h, feed_dict={x: np.linspace(-1, 1, 50_000).reshape(500, 100)})
    assert len(trace.html()) < 500_000
    show(trace)
    assert text(page, ".node.closed .name") == [f"layer{layer}" for layer in range(30)]
    assert text(page, ".summary")[0].startswith("500×100from −1 to 1")
    page.locator(".node.closed").nth(7).click()
    assert text(page, ".scope.current") == ["layer7"]
    press(page, "Shift+ArrowRight")
    press(page, "w")
    assert text(page, ".node.current .name") == ["layer8"]
    press(page, "w")
    assert page.evaluate(FAULTS) == []


def test_loops_sparse_gradients_nans_and_empty_tensors(page, show):
    table, unused = tf.Variable(tf.ones([900, 3])), tf.Variable(1.0)
    rows = tf.nn.dropout(tf.gather(table, [1, 1, 4]), 0.5, seed=1)
    looped = tf.while_loop(lambda i, h: i < 2, lambda i, h: (i + 1, tf.sin(h)), [0, rows])[1]
    chosen = tf.cond(looped[0, 0] > 9, lambda: looped, lambda: tf.log(looped - 1))
    y = tf.reduce_sum(tf.concat([*tf.split(chosen, 3), looped[:0]], 0))
    with tf.Session() as sess:
        sess.run(tf.global_variables_initializer())
        show(debug.trace(y, [table, unused]))
    assert page.evaluate(FAULTS) == []
    assert "has nan" in page.locator(".node .value").all_text_contents()
    assert "no path" in text(page, ".note")[0] and "900×3" in text(page, "#rows")[0]


def traced(y, xs=None, feed=None):
    with tf.Session() as sess:
        sess.run(tf.global_variables_initializer())
        return debug.trace(y, xs, feed)


def go(page, heading, last=False):
    page.evaluate(f"show(frames.find{'Last' * last}Index((frame) => frame.heading.startsWith({heading!r})))")


def results(page, heading):
    """The first number that each such frame arrives at."""
    return page.evaluate(f"""frames.filter((frame) => frame.heading.startsWith({heading!r}))
        .map((frame) => data.figures[frame.rows[0].result.figure].text)""")


def test_a_loop_and_the_branch_in_it_are_stepped_turn_by_turn(page, show):
    w = tf.Variable(3.0)

    def body(i, h):
        scaled = h * w
        return i + 1, tf.cond(i < 1, lambda: scaled + 1, lambda: -scaled)

    turns, end = tf.while_loop(lambda i, h: i < 3, body, [0, 1.0])  # noqa: RUF059, the page shows it
    show(traced(end))
    assert results(page, "Compute scaled") == ["3", "12", "−36"]
    assert results(page, "Back through scaled") == ["−3", "9", "27"]
    go(page, "Start turn 1")
    press(page, "Shift+ArrowRight")
    assert text(page, "#heading") == ["Start turn 2 of 3"]
    go(page, "Start the false branch")
    assert text(page, "#turn") == ["turn 2 of 3"]
    page.locator(".node", has_text="scaled").first.click()
    assert text(page, ".node.current .value") == ["12"]
    go(page, "turns, end from")
    assert text(page, "#heading") == ["turns, end from 3 turns of the loop"]
    assert text(page, ".figure") == ["3", "36"]
    assert text(page, ".node.current .name") == ["end"]
    go(page, "Back through scaled", last=True)
    assert text(page, ".node.current .value") == ["3"] and text(page, ".note") == ["this turn’s part"]


def test_a_long_loop_keeps_its_ends_and_the_turn_with_the_first_inf(page, show):
    w = tf.Variable(1.0)

    def body(i, total):
        term = tf.log(tf.abs(i - 700))
        return i + 1, total + w * term

    trace = traced(tf.while_loop(lambda i, total: i < 2000, body, [0.0, 0.0])[1])
    assert "first inf comes from 'while/Log' (Log), in turn 701 of 2,000" in str(trace)
    assert len(trace.html()) < 200_000
    show(trace)
    page.locator("#timeline .mark").first.click()
    assert text(page, "#turn") == ["turn 701 of 2,000"] and text(page, ".current .flag") == ["⚠ first inf"]
    assert text(page, ".node.current .name") == ["term"]
    press(page, "Shift+ArrowLeft")
    assert text(page, "#heading") == ["Start turn 701 of 2,000. Turns 11 to 700 are left out"]


def test_where_the_first_nan_or_inf_is(page, show):
    x = tf.placeholder(tf.float32, [2])
    root, v = tf.sqrt(x), tf.Variable(np.inf)
    assert "first nan is in x, which is fed" in traced(root, x, {x: [1, np.nan]}).notices[0]
    assert "first inf is in v, which is a variable" in traced(2 * v).notices[0]
    harmless = tf.clip_by_value(x**x, 0, np.inf)  # the rule for a power takes log(0), and masks it
    assert traced(harmless, x, {x: [1, 2]}).notices == traced(2.0 ** tf.abs(x) + 0.0**x, x, {x: [1, 2]}).notices == []
    show(traced(root, x, {x: [1, 0]}))
    page.locator(".notice", has_text="first inf comes from the gradient of 'Sqrt'").click()
    assert text(page, "#heading") == ["Back through root = √x"]


def test_a_heat_map_misses_no_inf(page, show):
    x = tf.placeholder(tf.float32, [100, 100])
    for place in [(0, 0), (3, 2), (98, 57), (99, 99)]:
        value = np.ones((100, 100))
        value[place] = np.inf
        show(debug.trace(-x, x, {x: value}))
        assert page.evaluate("data.figures[0].heat.join('')").count("!") == 1


def test_an_accidental_broadcast_is_pointed_out(page, show):
    pred, y = tf.Variable(tf.ones([5, 1])), tf.placeholder(tf.float32, [None])
    show(traced(tf.reduce_mean(tf.square(pred - y)), feed={y: range(5)}))
    assert "tf.reshape(pred, [-1])" in text(page, ".notice")[0]
    page.click(".notice")
    assert text(page, ".current .flag") == ["⚠ broadcast"] and text(page, ".node.current .type") == ["Sub"]


def deep(scale, activation, scoped):
    h, rng = tf.ones([2, 8]), np.random.default_rng(0)
    with tf.name_scope("model" if scoped else None):
        for _ in range(14):
            with tf.name_scope("layer" if scoped else None):
                h = activation(h @ tf.Variable(scale * rng.normal(size=(8, 8)).astype("f")))
    return traced(h)


@pytest.mark.parametrize("scoped", [True, False])
@pytest.mark.parametrize(
    "scale, activation, health", [(0.3, tf.sigmoid, "vanishing"), (9, tf.nn.leaky_relu, "exploding")]
)
def test_the_closed_view_has_each_layers_gradient_norm(page, show, scale, activation, health, scoped):
    trace = deep(scale, activation, scoped)
    show(trace)
    assert text(page, ".norm") == []
    press(page, "End")
    shown = [float(norm[5:].replace("−", "-")) for norm in text(page, ".closed .norm")]
    assert shown == pytest.approx([np.linalg.norm(g.astype(float)) for g in trace.gradients], rel=0.01)
    assert page.locator(".closed .gauge").first.get_attribute("class") == f"gauge {health}"
    assert len(text(page, ".row .symbols")) == 14


def test_the_address_clicks_and_drags(page, show):
    x, w = tf.placeholder(tf.float32, []), tf.Variable(3.0)
    show(traced(tf.sin(w * x), feed={x: 2}))
    press(page, "ArrowRight")
    page.wait_for_url("**#2")
    page.reload()
    box = page.locator(".node.variable").bounding_box()
    page.mouse.move(box["x"] + 20, box["y"] + 20)
    page.mouse.down()
    page.mouse.move(box["x"] + 60, box["y"] + 20, steps=40)
    page.mouse.up()
    assert text(page, "#count") == ["2 / 7"]
    assert page.locator(".node.variable").bounding_box()["x"] == pytest.approx(box["x"] + 40)
    page.click(".node.variable")
    assert text(page, ".chosen .symbols")[0].startswith("dL/dw = ")
    page.click(".node.input")
    assert text(page, "#aside") == ["This backward pass computes no gradient for x."]


def test_a_phone(browser, tmp_path):
    cell = tf.nn.rnn_cell.GRUCell(7)
    outputs, _ = tf.nn.dynamic_rnn(cell, tf.ones([2, 2, 3]), dtype=tf.float32)
    traced(tf.reduce_sum(outputs @ tf.Variable(tf.ones([7, 6])))).save(tmp_path / "page.html")
    screen = {"width": 360, "height": 640}
    with browser.new_page(viewport=screen, is_mobile=True, has_touch=True, reduced_motion="reduce") as page:
        page.goto((tmp_path / "page.html").as_uri())
        button = page.locator("#next").bounding_box()
        assert button["x"] + button["width"] <= 360 and button["y"] + 44 <= button["y"] + button["height"] <= 640
        page.tap("#next")
        assert text(page, "#count")[0].startswith("2 /") and page.evaluate(FAULTS) == []
        before, touch = page.evaluate("camera.scale"), page.context.new_cdp_session(page)
        for kind, x in [("touchStart", 150), ("touchMove", 200), ("touchMove", 250)]:
            fingers = [{"x": 50, "y": 150}, {"x": x, "y": 150}]
            touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
        page.wait_for_function(f"Math.abs(camera.scale / {before} - 2) < 0.01")


def counting(w):
    count = tf.Variable(0.0, trainable=False)
    return tf.while_loop(lambda h: h < 9, lambda h: h * w + count.assign_add(1.0), [1.0])


def writing(w):
    array = tf.TensorArray(tf.float32, 3)
    return tf.while_loop(lambda i, a: i < 3, lambda i, a: (i + 1, a.write(i, w * w)), [0, array])[1].stack()


@pytest.mark.parametrize(
    "model",
    [
        counting,
        writing,
        lambda w: tf.while_loop(lambda h: h < 0, lambda h: h * w, [w]),
        lambda w: tf.while_loop(lambda h: h < 9, lambda h: h + tf.gradients(h * h * w, h)[0], [w]),
        lambda w: tf.gradients(tf.cond(w > 0, lambda: w * w * w, lambda: w), w)[0],
        lambda w: tf.cond(w > 0, lambda: w, lambda: 1.0),
        lambda w: tf.map_fn(lambda row: tf.scan(lambda a, x: a * x, row, reverse=True), w * tf.ones([3, 2]) / 2),
        lambda w: tf.foldl(lambda a, i: a + tf.gather(tf.stack([w, w]), i), tf.constant([0, 1, 1]), 0.0),
    ],
)
def test_every_kind_of_block(page, show, model):
    trace = traced(model(tf.Variable(2.0)))
    show(trace)
    assert page.evaluate(FAULTS) == [] and trace.notices == []
    shown = page.locator(".node.variable .gradient").first.text_content()
    assert float(shown) == pytest.approx(trace.gradients[0], rel=1e-3)


def test_a_loop_with_too_many_ops_stays_closed(page, show):
    def body(h):
        for _ in range(1000):
            h = tf.abs(h)
        return tf.log(h - 1)

    show(traced(tf.while_loop(lambda h: h > 0, body, [tf.Variable(1.0)])))
    page.click(".notice")
    assert "stay closed" in text(page, "#remark")[0] and text(page, ".node.current .type") == ["While"]


def test_weights_shared_by_a_long_unrolled_loop(page, show):
    h = w = tf.constant(0.9)
    for _ in range(100):
        h = tf.tanh(h * w)
    show(debug.trace(h, w))
    press(page, "End")
    press(page, "ArrowLeft", 7)
    assert page.locator(".edge").count() == 299 and page.locator(".edge.lit").count() == 2
    assert text(page, ".note") == ["97 of 101 parts so far"]


@needs_utf8_names
def test_text_stays_text(page, show, tmp_path):
    words = "</script><img src=x onerror=alert(1)><!-- /* js */ \"'&amp; größe 数 \\n"
    line = f"größe = x * tf.cast(tf.equal(tf.constant('</script>\\n数'), 'b'), tf.float32)  # {words}"
    script = tmp_path / "it's &amp; ü.py"
    script.write_text(f"x = tf.constant(2.0)\n{line}\ntrace = tf.debug.trace(größe, x)\n", "utf-8")
    show(runpy.run_path(str(script), {"tf": tf})["trace"])
    press(page, "ArrowRight")
    assert text(page, "#source") == [line] and text(page, "#line") == [f"{script.name}:2"]
    assert "'</script>\\n数'" in text(page, ".symbols")[0]
    assert page.title() == "Backpropagation from größe" and page.locator("img").count() == 0


def test_two_in_a_notebook_step_separately(page):
    page.set_content(diamond()._repr_html_() * 2)
    first, second = page.frames[1:]
    first.click("#next")
    press(page, "ArrowRight")
    assert (first.inner_text("#count"), second.inner_text("#count")) == ("3 / 9", "1 / 9")


def test_too_large_a_page_is_refused_and_an_old_file_is_kept(tmp_path):
    y = x = tf.constant(1.0)
    for _ in range(1000):
        y = tf.sin(y)
    trace, path = debug.trace(y, x), tmp_path / "old.html"
    path.write_text("old")
    with pytest.raises(ValueError, match="1,001 nodes to draw, and the limit is 1,000"):
        trace.save(path)
    assert path.read_text() == "old" and "the limit is 1,000" in trace._repr_html_()


def test_a_notebook_without_graphviz_gets_the_table(monkeypatch):
    monkeypatch.setitem(sys.modules, "pygraphviz", None)
    shown = diamond()._repr_html_()
    assert "dL/dx = 1.973" in shown and "pip install" in shown


def test_a_page_is_never_written_over_a_script(tmp_path):
    script = tmp_path / "model.py"
    script.write_text("my work")
    x = tf.constant(2.0)
    with pytest.raises(ValueError, match=r"must end in \.html"):
        debug.trace(x * x, [x]).save(script)
    assert script.read_text() == "my work"
