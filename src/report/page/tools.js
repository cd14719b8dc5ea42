"use strict";
// The tools to name, merge and mark domains, and the marks on the map.

const pen = { tool: "move", domain: data.domains[0]?.name, stroke: null, pointer: null };
const SUGGESTIONS_SHOWN = 3;

const HINTS = {
  move: "Drag to move. To zoom, double-click, or click the map and scroll.",
  brush: "Drag over cells to give them to the chosen domain. Shift-drag moves the map.",
  lasso: "Draw around cells to give them to the chosen domain. Shift-drag moves the map.",
};

/** Without a text, the tool's hint. */
function say(text, isError = false) {
  const hasRings = pen.tool !== "move" && shown.suggestions.length > 0;
  byId("status").textContent = text || (hasRings ? "Dashed rings show where a mark would help most. Shift-drag moves the map." : HINTS[pen.tool]);
  byId("status").className = isError ? "error" : text ? "message" : "";
}

function showTools() {
  const { edits } = session;
  if (!colorOf(pen.domain) && !session.isBusy && session.applied === edits) pen.domain = shown.domains[0]?.name;
  byId("pen-domain").replaceChildren(...shown.domains.map(({ name, label }) => html("option", { value: name }, label)));
  byId("pen-domain").value = pen.domain;
  byId("pen-color").value = colorOf(pen.domain) ?? "#000000";
  for (const tool of Object.keys(HINTS)) byId(`tool-${tool}`).setAttribute("aria-pressed", tool === pen.tool);
  byId("brush-size").disabled = pen.tool !== "brush";
  byId("merge").disabled = shown.domains.length < 2;
  byId("undo").disabled = session.past.length === 0;
  byId("redo").disabled = session.future.length === 0;
  byId("refit").checked = edits.refit;
  byId("download").disabled = !hasChanges(edits) && !edits.level;
  byId("save").disabled = byId("download").disabled || edits === session.saved;
  byId("figures-note").hidden = byId("download").disabled;
  // Names and marks belong to one level's domains.
  byId("level").disabled = hasChanges(edits);
  byId("level-control").dataset.tip = hasChanges(edits) ? "Undo your corrections to choose another level." : "";
  byId("level").value = data.levels.findIndex(({ name }) => name === edits.level);
  byId("level-text").textContent = counted(domainsAt(edits.level).length, "domain");
  markTreeLevel();
  map.canvas.dataset.tool = pen.tool;
  paintInk();
}

function chooseDomain(name) {
  pen.domain = name;
  showTools();
}

function chooseLevel({ name }) {
  if (hasChanges(session.edits)) return say("Undo your corrections to choose another level.", true);
  change({ ...session.edits, level: name });
}

function chooseTool(tool) {
  pen.tool = tool;
  say();
  showTools();
}

/** Calls accept(the field's value), which returns an objection or nothing. */
function openDialog(title, field, action, accept) {
  const dialog = byId("dialog");
  const objection = html("p", { class: "error", role: "alert" });
  const onsubmit = (event) => {
    event.preventDefault();
    objection.textContent = accept(field.value) ?? "";
    if (!objection.textContent) dialog.close();
  };
  const cancel = html("button", { type: "button", onclick: () => dialog.close() }, "Cancel");
  const buttons = html("div", { class: "bar" }, cancel, html("button", { class: "primary" }, action));
  dialog.replaceChildren(html("form", { onsubmit }, html("label", {}, title, field), objection, buttons));
  dialog.showModal();
  field.select?.();
}

const nameField = (value) => html("input", { type: "text", value, maxlength: 200, autocomplete: "off" });

/** In a marks file, the old name of a renamed domain still stands for that domain. */
function objectionTo(name, isOfResult) {
  if (!name) return "Give a name.";
  if (colorOf(name)) return "Another domain has this name. To join the two, use Merge.";
  if (!isOfResult && session.edits.rename.has(name)) return "This was the name of another domain. Choose a new one.";
}

function renamePenDomain(name) {
  const edits = renamed(session.edits, pen.domain, name);
  pen.domain = name;
  change(edits);
}

function askToRename() {
  const isOfResult = domainsAt(session.edits.level).some(({ name }) => newName(session.edits, name) === pen.domain);
  openDialog(`New name of ${labelOf(pen.domain)}`, nameField(pen.domain), "Rename", (text) => {
    if (text.trim() !== pen.domain) return objectionTo(text.trim(), isOfResult) ?? renamePenDomain(text.trim());
  });
}

function askToMerge() {
  const others = shown.domains.filter(({ name }) => name !== pen.domain);
  const menu = html("select", {}, others.map(({ name, label }) => html("option", { value: name }, label)));
  openDialog(`Merge ${labelOf(pen.domain)} into`, menu, "Merge", renamePenDomain);
}

const recolor = (name, color) => change({ ...session.edits, colors: new Map(session.edits.colors).set(name, color) });

function askToAdd() {
  openDialog("Name of the new domain", nameField(""), "Add", (text) => {
    const objection = objectionTo(text.trim(), false);
    if (objection) return objection;
    const used = new Set(shown.domains.map(({ color }) => color.toLowerCase()));
    pen.domain = text.trim();
    if (pen.tool === "move") pen.tool = "brush";
    recolor(pen.domain, data.palette.find((color) => !used.has(color.toLowerCase())) ?? "#000000");
  });
}

/** Between CSS pixels on the map and the coordinates of the marks file. */
function markFrame() {
  const { sample, canvas } = map;
  const { zoom, left, top } = frameOf(sample, map.view ?? wholeView(), canvas.clientWidth, canvas.clientHeight);
  const scale = zoom * sample.unit;
  const rounded = (value) => Number(value.toFixed(Math.max(0, Math.min(100, Math.ceil(Math.log10(scale)) + 1))));
  return {
    scale,
    rounded,
    toScreen: ([x, y]) => [left + x * scale, top + y * scale],
    toMark: ({ offsetX, offsetY }) => [rounded((offsetX - left) / scale), rounded((offsetY - top) / scale)],
  };
}

function startStroke(event) {
  if (pen.domain === undefined) return;
  const { scale, rounded, toMark } = markFrame();
  const radius = pen.tool === "brush" ? rounded(byId("brush-size").valueAsNumber / scale) : undefined;
  pen.stroke = { sample: map.sample.name, domain: pen.domain, points: [toMark(event)], radius };
  paintInk();
}

function movePen(event) {
  const { scale, toMark } = markFrame();
  pen.pointer = [event.offsetX, event.offsetY];
  const [point, last] = [toMark(event), pen.stroke?.points.at(-1)];
  if (last && Math.hypot(point[0] - last[0], point[1] - last[1]) * scale >= 3) pen.stroke.points.push(point);
  paintInk();
}

function endStroke(isKept) {
  const { stroke } = pen;
  pen.stroke = null;
  if (!stroke || !isKept || (stroke.radius === undefined && stroke.points.length < 3)) return paintInk();
  change({ ...session.edits, marks: [...session.edits.marks, stroke] });
}

/** Where the cells have already followed a mark, a thin line is enough to recall it. */
function paintMark(context, { domain, points, radius }, { scale, toScreen }, isFollowed) {
  const path = new Path2D();
  for (const point of [points[0], ...points]) path.lineTo(...toScreen(point));
  const isLasso = radius === undefined;
  if (isLasso) path.closePath();
  else path.lineTo(...toScreen(points.at(-1)).map((position) => position + 0.01)); // So that a point shows.
  const line = (lineWidth, strokeStyle) => Object.assign(context, { lineWidth, strokeStyle }).stroke(path);
  const color = (context.fillStyle = colorOf(domain) ?? "#888888");
  context.globalAlpha = 0.7;
  if (!isFollowed && isLasso) context.fill(path, "evenodd");
  else if (!isFollowed) line(2 * radius * scale, color);
  context.globalAlpha = 1;
  const width = points.length === 1 ? 7 : 2;
  line(width + 4, "#1c2430");
  line(width + 2, "#ffffff");
  line(width, color);
}

/** On a canvas of its own over the map, so that drawing does not repaint the cells. */
function paintInk() {
  if (!map.sample) return;
  const { clientWidth, clientHeight } = map.canvas;
  const context = Object.assign(byId("ink"), { width: SHARP * clientWidth, height: SHARP * clientHeight }).getContext("2d");
  Object.assign(context, { lineCap: "round", lineJoin: "round" }).scale(SHARP, SHARP);
  const frame = markFrame();
  const isHere = (mark) => mark?.sample === map.sample.name;
  for (const mark of [...session.edits.marks, pen.stroke].filter(isHere)) {
    paintMark(context, mark, frame, data.isServed && session.applied.marks.includes(mark));
  }
  const ring = (centre, radius, dashes) => {
    const path = new Path2D();
    path.arc(...centre, radius, 0, 2 * Math.PI);
    Object.assign(context, { lineWidth: 3.5, strokeStyle: "#ffffff" }).stroke(path);
    context.setLineDash(dashes);
    Object.assign(context, { lineWidth: 1.5, strokeStyle: "#1c2430" }).stroke(path);
    context.setLineDash([]);
  };
  if (pen.tool === "move") return;
  for (const { x, y } of shown.suggestions.filter(isHere).slice(0, SUGGESTIONS_SHOWN)) {
    ring(frame.toScreen([x, y]), 13, [3, 4]);
  }
  if (pen.tool === "brush" && pen.pointer) ring(pen.pointer, byId("brush-size").valueAsNumber, []);
}

function onShortcut(event) {
  if (byId("dialog").open || event.target.matches("select, [type=search]")) return;
  const key = event.key.toLowerCase();
  const tool = { m: "move", b: "brush", l: "lasso" }[key];
  if (event.ctrlKey || event.metaKey) {
    if (key !== "z") return;
    event.preventDefault();
    (event.shiftKey ? redo : undo)();
  } else if (tool) chooseTool(tool);
  else if (key === "escape") endStroke(false);
}

async function startTools() {
  for (const tool of Object.keys(HINTS)) byId(`tool-${tool}`).onclick = () => chooseTool(tool);
  const actions = { rename: askToRename, merge: askToMerge, add: askToAdd, undo, redo, download: downloadMarks, save: saveResult };
  for (const [id, action] of Object.entries(actions)) byId(id).onclick = action;
  byId("pen-domain").onchange = (event) => chooseDomain(event.target.value);
  byId("pen-color").onchange = (event) => recolor(pen.domain, event.target.value);
  byId("refit").onchange = (event) => change({ ...session.edits, refit: event.target.checked });
  byId("level").max = data.levels.length - 1;
  byId("level").oninput = (event) => chooseLevel(data.levels[event.target.value]);
  document.addEventListener("keydown", onShortcut);
  say();
  showTools();
  await restoreEdits().catch((error) => say(`The earlier marks cannot be shown: ${error.message}`, true));
}
