"use strict";
// Text from the data only ever goes in through textContent, so it stays text.

const data = JSON.parse(document.getElementById("data").textContent);
const { frames, graph, overview, notices } = data, { nodes } = graph;
const byId = (id) => document.getElementById(id);
const stage = byId("stage"), world = byId("world");
const isReturning = (frame) => !["start", "forward"].includes(frame.phase);
const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
const isNarrow = () => matchMedia("(max-width: 640px)").matches;
let current = 0, linking;

function add(parent, tag, className = "", text = "", attributes = {}) {
  const element = document.createElementNS(parent.namespaceURI, tag);
  element.textContent = text;
  for (const [name, value] of Object.entries({ class: className, ...attributes })) element.setAttribute(name, value);
  return parent.appendChild(element);
}

// The graph

const rectangle = ({ x, y, width, height }) => ({ x, y, width, height });
const within = (scope, box) => `${scope}/`.startsWith(`${box.scope}/`);

function drawView(view) {
  view.element = add(world, "g");
  for (const box of view.boxes) {
    box.element = add(view.element, "g", "box");
    add(box.element, "rect", "", "", rectangle(box));
  }
  for (const edge of view.edges) {
    edge.element = add(view.element, "path", "edge", "", { d: edge.path, transform: `translate(${edge.shift ?? 0})` });
  }
  for (const box of view.boxes) box.title = add(view.element, "text", "scope", box.label, { x: box.x + 12, y: box.y + 20 });
  view.nodes.forEach((node, place) => {
    const group = (node.element = add(view.element, "g", `node ${node.kind}`));
    const line = (className, text, down) =>
      add(group, "text", className, text, { x: node.x + node.width / 2, y: node.y + down });
    add(group, "title", "", node.op ?? node.name);
    add(group, "rect", "", "", rectangle(node));
    line("name", node.name, 19);
    line("type", node.type, 33);
    node.members ??= [place];
    if (view === graph) {
      node.valueText = line("value", "", 52);
      node.gradientText = line("gradient", "", 69);
    } else if (node.norm) {
      node.gauge = add(group, "g", `gauge ${node.health}`);
      node.gauge.append(line("norm", node.norm, 52));
      const bar = { x: node.x + node.width / 2 - 52, y: node.y + 58, width: 104, height: 8 };
      add(node.gauge, "rect", "track", "", bar);
      add(node.gauge, "rect", "bar", "", { ...bar, width: bar.width * node.fill });
    }
    const kinds = new Set(notices.filter((notice) => node.members.includes(notice.node)).map(({ kind }) => kind));
    if (kinds.size) {
      const text = [...kinds].map((kind) => (kind === "broadcast" ? kind : `first ${kind}`)).join(", ");
      line("flag", `⚠ ${text}`, -4);
      group.classList.add("flagged");
    }
    group.onclick = () => dragged || visit(node);
  });
}

const views = overview ? [graph, overview] : [graph];
views.forEach(drawView);

/** Go to an op's nearest frame in the pass that we are in, or to the gradient of a variable or an input. */
function visit({ members, kind, name }) {
  const here = frames[current], isGiven = kind === "variable" || kind === "input";
  const wanted = (frame) => (isGiven ? frame.gradients[members[0]] : members.includes(frame.node) && !frame.enters);
  const samePass = (frame) => wanted(frame) && (isGiven || isReturning(frame) === isReturning(here));
  const sameTurn = (frame) => samePass(frame) && frame.turn.every((label, at) => label === (here.turn[at] ?? label));
  const find = (test) => (isGiven ? frames.findLastIndex(test) : frames.findIndex(test));
  const tests = isGiven && !nodes[members[0]].inBlock ? [wanted] : [sameTurn, samePass, wanted];
  let place = tests.map(find).find((found) => found >= 0);
  const lacksGradient = place === undefined;
  place ??= frames.findIndex((frame) => frame.values[members[0]]);
  whole = false;
  show(place);
  if (lacksGradient && isGiven) byId("aside").textContent = `This backward pass computes no gradient for ${name}.`;
  const row = [...byId("rows").children].findLast((row) => row.node === members[0]);
  if (isGiven && row) {
    row.classList.add("chosen");
    byId("sheet").scrollTop += row.lastChild.getBoundingClientRect().top - byId("sheet").getBoundingClientRect().top - 40;
  }
}

function light(frame) {
  const values = {}, gradients = {}, used = frame.uses ?? [];
  for (const earlier of frames.slice(0, current + 1)) {
    Object.assign(values, earlier.values);
    Object.assign(gradients, earlier.gradients);
  }
  nodes.forEach((node, place) => {
    node.valueText.textContent = values[place] ?? "";
    node.gradientText.textContent = gradients[place] ?? "";
  });
  const holds = (node, places) => node.members.some((place) => places.includes(place));
  for (const view of views) {
    for (const node of view.nodes) {
      node.element.classList.toggle("waiting", !node.members.some((place) => values[place]));
      node.gauge?.classList.toggle("early", current < node.since);
      node.element.classList.toggle("used", holds(node, used));
      node.element.classList.toggle("current", holds(node, [frame.node]));
    }
    for (const { element, from, to } of view.edges) {
      element.classList.toggle("lit", holds(view.nodes[to], [frame.node]) && holds(view.nodes[from], used));
    }
    for (const box of view.boxes) {
      for (const element of [box.element, box.title]) element.classList.toggle("current", within(frame.scope, box));
    }
  }
}

// The camera shows the whole graph if that can be read, and otherwise follows the current op.

const MARGIN = 16;
let camera = { x: 0, y: 0, scale: 1 }, whole = false, dragged = false;

function aim(glide) {
  const { width, height } = stage.getBoundingClientRect(), frame = frames[current];
  const natural = Math.max(parseFloat(getComputedStyle(document.documentElement).fontSize) / 16, 1);
  const toFit = (area) => Math.min(width / (area.width + 2 * MARGIN), height / (area.height + 2 * MARGIN));
  const readable = isNarrow() ? 1 : 0.75 * natural, fits = toFit(graph) >= readable;
  const follows = !fits && !whole && frame.node !== undefined;
  const view = fits || follows ? graph : (overview ?? graph);
  byId("whole").hidden = fits;
  byId("whole").textContent = whole ? "Follow the op" : "Whole graph";
  let area = { ...view, x: 0, y: 0 }, scale = Math.min(toFit(view), 1.7 * natural);
  if (follows) {
    const [own, used] = [[frame.node], frame.uses ?? []].map((places) => places.map((place) => nodes[place]));
    const focus = frame.enters && used.length ? used : [...own, ...used];
    area = toFit(around(focus)) < readable ? focus[0] : around(focus);
    scale = Math.min(clamp(height / (graph.height + 2 * MARGIN), Math.max(0.8 * natural, readable), natural), toFit(area));
  } else if (isNarrow() && !whole && scale < readable) {
    [area, scale] = [view.nodes[0], readable];
  }
  const offset = (room, size, middle) =>
    size * scale <= room
      ? (room - size * scale) / 2
      : clamp(room / 2 - middle * scale, room - (size + MARGIN) * scale, MARGIN * scale);
  const x = offset(width, view.width, area.x + area.width / 2);
  const y = offset(height, view.height, area.y + area.height / 2);
  move({ x, y, scale }, glide && view.element.style.display !== "none");
  for (const other of views) other.element.style.display = other === view ? "" : "none";
}

function around(areas) {
  const x = Math.min(...areas.map((area) => area.x)), y = Math.min(...areas.map((area) => area.y));
  const right = Math.max(...areas.map((area) => area.x + area.width));
  return { x, y, width: right - x, height: Math.max(...areas.map((area) => area.y + area.height)) - y };
}

function move(to, glide) {
  camera = to;
  world.classList.toggle("gliding", glide);
  world.style.transform = `translate(${to.x}px, ${to.y}px) scale(${to.scale})`;
}

/** Keep the point of the stage that is at x, y in the window where it is. */
function zoom(factor, x, y) {
  const scale = clamp(camera.scale * factor, 0.01, 6), ratio = scale / camera.scale;
  const { left, top } = stage.getBoundingClientRect();
  move({ x: x - left - (x - left - camera.x) * ratio, y: y - top - (y - top - camera.y) * ratio, scale }, false);
}

const pointers = new Map(); // where the mouse or each finger was, when it last moved the camera
const distance = (a, b) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);
stage.onpointerdown = (event) => {
  dragged = pointers.set(event.pointerId, event).size > 1;
};
window.onpointerup = window.onpointercancel = (event) => void pointers.delete(event.pointerId);
window.onpointermove = (event) => {
  const last = pointers.get(event.pointerId), other = [...pointers.values()].find((pointer) => pointer !== last);
  if (!last || !event.buttons || !(dragged ||= distance(event, last) > 5)) return;
  pointers.set(event.pointerId, event);
  if (other) zoom(distance(event, other) / (distance(last, other) || 1), other.clientX, other.clientY);
  else move({ ...camera, x: camera.x + event.clientX - last.clientX, y: camera.y + event.clientY - last.clientY }, false);
};
stage.onwheel = (event) => {
  if (window !== top && !event.ctrlKey) return; // in a notebook, the wheel scrolls the notebook
  event.preventDefault();
  zoom(Math.exp(-event.deltaY / 400), event.clientX, event.clientY);
};

// The panel: the rule in symbols, and with the numbers filled in

function addFigure(parent, { figure: place, label, gradient }, isResult) {
  const figure = data.figures[place];
  const element = add(parent, "span", `figure ${gradient ? "gradient" : "value"} ${isResult ? "result" : "labelled"}`);
  if (figure.cells) {
    const table = add(element, "table");
    for (const cells of figure.cells) {
      const row = add(table, "tr");
      for (const cell of cells) add(row, "td", "", cell);
    }
    if (figure.shape) add(element, "span", "rows", figure.shape);
  } else if (figure.extent) {
    const summary = add(element, "span", "summary");
    if (figure.heat) addHeat(summary, figure.heat);
    const words = add(summary, "span");
    add(add(words, "div"), "b", "", figure.shape);
    add(words, "div", "", figure.extent);
    add(words, "div", "first", figure.first);
  } else {
    add(element, "span", "", figure.text);
  }
  if (!isResult) for (const className of ["label", "spacer"]) add(element, "span", className, label);
}

/** Red is positive, blue negative, and black nan or inf. */
function addHeat(parent, rows) {
  const width = rows[0].length, height = rows.length;
  const canvas = add(parent, "canvas", "", "", { width, height }), pen = canvas.getContext("2d");
  const cell = Math.min(5.5 / width, 4.2 / height, 1);
  canvas.style.cssText = `width: ${Math.max(width * cell, 1)}em; height: ${Math.max(height * cell, 1)}em`;
  rows.forEach((row, y) =>
    [...row].forEach((letter, x) => {
      const level = (letter.charCodeAt(0) - "m".charCodeAt(0)) / 12;
      pen.fillStyle = letter === "!" ? "#000" : `rgb(${level > 0 ? "190 18 60" : "3 105 161"} / ${Math.abs(level)})`;
      pen.fillRect(x, y, 1, 1);
    }),
  );
}

function explain(frame) {
  byId("phase").textContent = isReturning(frame) ? "Backward" : "Forward";
  for (const id of ["heading", "detail", "line", "source", "aside"]) byId(id).textContent = frame[id] ?? "";
  byId("turn").textContent = frame.turn.slice(0, frame.enters ? -1 : undefined).join(" › ");
  byId("norms").hidden = frame.phase !== "end";
  const rows = byId("rows"), sheet = byId("sheet");
  rows.replaceChildren();
  for (const { symbols, numbers = [], result, note, node } of frame.rows) {
    const row = Object.assign(add(rows, "div", "row"), { node });
    const left = add(row, "span", "symbols");
    symbols.split(/(dL\/d[\p{L}\p{N}_]+)/u).forEach((text, at) => add(left, "span", at % 2 ? "gradient" : "", text));
    const line = add(row, "span", "numbers");
    if (numbers.length) add(line, "span", "", " = ");
    for (const part of numbers) {
      if (typeof part !== "string") addFigure(line, part, false);
      else if (/^[ᵀ²]/.test(part) && line.lastChild.querySelector("table, .summary")) {
        add(line, "span", "raised", part[0]);
        add(line, "span", "", part.slice(1));
      } else add(line, "span", "", part);
    }
    if (result) {
      add(line, "span", "", " = ");
      addFigure(line, result, true);
    }
    if (note) add(line, "span", "note", note);
  }
  const fit = (layout) => {
    rows.className = layout;
    for (let size = isNarrow() ? 1.3 : 2; ; size *= 0.93) {
      rows.style.fontSize = `${size}rem`;
      if (size < 0.95 || (sheet.scrollHeight <= sheet.clientHeight && sheet.scrollWidth <= sheet.clientWidth)) return size;
    }
  };
  // As large as fits, with the numbers beside the symbols unless they are clearly larger beneath.
  if (!frame.line || frame.enters) fit("facts");
  else fit(isNarrow() || fit("beneath") > 1.1 * fit("beside") || sheet.scrollWidth > sheet.clientWidth ? "beneath" : "beside");
  sheet.scrollTo(0, 0);
}

// A narrow screen cannot show the closed view whole, so the last step lists its norms.
for (const { name, norm, fill, health } of overview?.nodes.filter((node) => node.norm && node.kind !== "op") ?? []) {
  const row = add(byId("norms"), "div", `gauge ${health}`);
  add(row, "b", "", name);
  add(add(row, "span", "track"), "span", "bar", "", { style: `width: ${100 * fill}%` });
  add(row, "span", "norm", norm);
}

// The timeline

const stretches = [];
frames.forEach((frame, place) => {
  const returning = isReturning(frame), last = stretches.at(-1);
  const scope = frame.scope?.split("/")[0] ?? { start: "inputs", seed: "turn round", end: "gradients" }[frame.phase];
  const name = frame.turn.findLast((label) => label.startsWith("turn"))?.split(" of")[0] ?? scope;
  const startsTurn = frame.enters && frame.turn.at(-1).startsWith("turn");
  if (last?.name === name && last.returning === returning && !startsTurn) last.length += 1;
  else stretches.push({ name, returning, first: place, length: 1 });
});
for (const stretch of stretches) {
  const label = stretch.name || (graph.boxes.length ? "" : stretch.returning ? "backward" : "forward");
  const button = add(byId("timeline"), "button", stretch.returning ? "returning" : "", label, { title: label, tabindex: -1 });
  button.style.flex = `${stretch.length} 1 0`;
  button.onclick = (event) => show(stretch.first + Math.floor((stretch.length * event.offsetX) / (button.offsetWidth + 1)));
  stretch.element = button;
}

for (const notice of notices) {
  const { first, length, element } = stretches.findLast(({ first }) => first <= notice.frame);
  const [title, ...details] = notice.text.split("\n").map((line) => line.trim());
  const style = `left: ${(100 * (notice.frame - first + 0.5)) / length}%`;
  const mark = add(element, "i", "mark", "", { title, style });
  notice.element = add(byId("notices"), "button", "notice", `⚠ ${title}`);
  for (const line of details) add(notice.element, "span", "", line);
  mark.onclick = notice.element.onclick = (event) => {
    event.stopPropagation();
    whole = false;
    show(notice.frame);
  };
}

function skipScope(direction) {
  const starts = stretches.map((stretch) => stretch.first);
  return (direction > 0 ? starts.find((first) => first > current) : starts.findLast((first) => first < current)) ?? current;
}

function textWidth(element) {
  const range = document.createRange();
  range.selectNodeContents(element.firstChild ?? element);
  return range.getBoundingClientRect().width;
}

function show(place, glide = true) {
  current = clamp(place, 0, frames.length - 1);
  const frame = frames[current];
  document.body.className = isReturning(frame) ? "returning" : "";
  byId("count").textContent = `${current + 1} / ${frames.length}`;
  byId("back").disabled = current === 0;
  byId("next").disabled = current === frames.length - 1;
  for (const { element, first, length } of stretches) {
    element.style.setProperty("--done", `${100 * clamp((current + 1 - first) / length, 0, 1)}%`);
    element.classList.toggle("current", first <= current && current < first + length);
  }
  for (const { element, frame } of notices) element.classList.toggle("current", frame === current);
  const cramped = stretches.map(({ element }) => textWidth(element) > element.clientWidth);
  stretches.forEach(({ element }, at) => element.classList.toggle("cramped", cramped[at]));
  light(frame);
  explain(frame);
  aim(glide);
  clearTimeout(linking); // browsers ration changes to the address
  if (location.protocol !== "about:") linking = setTimeout(() => history.replaceState(null, "", `#${current + 1}`), 50);
}

function toggleWhole() {
  whole = !whole;
  aim(true);
}

byId("back").onclick = () => show(current - 1);
byId("next").onclick = () => show(current + 1);
byId("whole").onclick = toggleWhole;
document.onkeydown = (event) => {
  if (event.altKey || event.ctrlKey || event.metaKey) return;
  // A presenter's clicker sends Page Up and Page Down.
  const direction = { ArrowRight: 1, ArrowDown: 1, PageDown: 1, ArrowLeft: -1, ArrowUp: -1, PageUp: -1 }[event.key];
  if (direction) show(event.shiftKey ? skipScope(direction) : current + direction);
  else if (event.key === "Home") show(0);
  else if (event.key === "End") show(frames.length - 1);
  else if (event.key.toLowerCase() === "w") toggleWhole();
  else return;
  event.preventDefault();
};
const showLinked = () => show((parseInt(location.hash.slice(1)) || 1) - 1, false); // page.html#7 opens at step 7
window.onhashchange = showLinked;
// A notebook gives the frame its size only later, and keeps the keys unless the frame takes them.
new ResizeObserver(() => show(current, false)).observe(document.body);
document.onpointerdown = () => document.body.focus({ preventScroll: true });
document.title = byId("title").textContent = data.title;
byId("remark").textContent = data.remark;
showLinked();
