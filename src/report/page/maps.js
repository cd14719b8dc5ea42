"use strict";
// The zoomable map and the gallery.

const SHARP = 2; // Pixels per CSS pixel. On a plain screen the excess smooths the edges.
const MARGIN = 12;
const drawnSamples = data.samples.filter((sample) => sample.end > sample.begin);
const map = { canvas: byId("map"), sample: null, view: null, coloring: null, slabs: [], cellAt: () => -1 };

const wholeView = () => fittedView(map.sample, map.canvas.clientWidth, map.canvas.clientHeight, MARGIN);

function paintMap(density = SHARP) {
  const { canvas, sample, coloring } = map;
  const slab = map.slabs[byId("depth").valueAsNumber - 1];
  // A slab has fewer cells than the whole volume, so each covers more.
  const size = byId("cell-size").valueAsNumber * (slab ? Math.sqrt(map.slabs.length) : 1);
  map.cellAt = paint(canvas, sample, map.view ?? wholeView(), coloring, { density, size, depths: slab?.depths });
  if (coloring.scale) paintColorBar(canvas, coloring);
  byId("depth-text").textContent = slab?.text ?? "all";
}

/** Coarse at the next frame, and sharp once the user pauses. */
function repaintSoon() {
  cancelAnimationFrame(map.frame);
  clearTimeout(map.timer);
  map.frame = requestAnimationFrame(() => {
    paintMap(1);
    map.timer = setTimeout(paintMap, 150);
  });
}

/** Moves by CSS pixels, then zooms by `factor` around a point given from the map's centre. */
function moveMap({ right = 0, down = 0, factor = 1, around = [0, 0] }) {
  const { x, y, zoom: before } = map.view ?? wholeView();
  const closest = Math.max(wholeView().zoom, (80 * map.sample.step) / map.sample.spacing);
  const zoom = Math.max(wholeView().zoom / 2, Math.min(closest, before * factor));
  const shift = 1 / before - 1 / zoom;
  map.view = { x: x - right / before + around[0] * shift, y: y - down / before + around[1] * shift, zoom };
  repaintSoon();
}

/** Each section of a stack, or ten slabs of a volume. */
function slabsOf(sample) {
  const [low, high] = sample.z;
  if (high === low) return [];
  const z = (depth) => number(low + ((high - low) * depth) / 255);
  const levels = distinct(cells.z.subarray(sample.begin, sample.end)).sort((a, b) => a - b);
  if (levels.length <= 40) {
    return levels.map((depth, i) => ({ depths: [depth, depth], text: `section ${i + 1} of ${levels.length}` }));
  }
  return Array.from({ length: 10 }, (_, i) => {
    const depths = [25.5 * i, 25.5 * (i + 1)];
    return { depths, text: `z from ${z(depths[0])} to ${z(depths[1])}` };
  });
}

function describeSample(sample) {
  const shown = sample.end - sample.begin;
  const count = (shown < sample.cells ? `${whole(shown)} of ` : "") + counted(sample.cells, data.unit);
  return [sample.group, count].filter(Boolean).join(" · ");
}

function markOpenSample() {
  for (const tile of byId("gallery").children) tile.setAttribute("aria-current", tile.sample === map.sample);
}

function openSample(sample) {
  Object.assign(map, { sample, view: null, slabs: slabsOf(sample) });
  byId("sample").selectedIndex = drawnSamples.indexOf(sample);
  byId("depth-control").hidden = map.slabs.length === 0;
  Object.assign(byId("depth"), { max: map.slabs.length, value: 0 });
  const viewpoint = map.slabs.length ? " · a volume, seen along z" : "";
  byId("map-caption").replaceChildren(html("strong", {}, sample.name), ` · ${describeSample(sample)}${viewpoint}`);
  markOpenSample();
  paintMap();
}

function describeCell(cell) {
  if (cell < 0) return "";
  const { sample, coloring } = map;
  const domain = data.domains[cells.domain[cell] - 1];
  const lines = [domain?.label ?? "Unassigned"];
  if (domain && cells.confidence) lines.push(`Confidence ${(cells.confidence[cell] / 100).toFixed(2)}`);
  if (coloring.isFeature) {
    const { name, low, high } = coloring.scale;
    const share = coloring.values[cell] / (data.shades - 1);
    lines.push(`${name} ${share === 1 ? "≥" : "≈"} ${number(low + share * (high - low), 2)}`);
  }
  const place = (axis) => number(sample[axis][0] + cells[axis][cell] * sample.step, 4);
  return [...lines, `x ${place("x")} · y ${place("y")}`].join("\n");
}

/** A tile a turn, so that the page stays alive. A later call takes over from an earlier one. */
async function paintGallery() {
  const turn = (map.galleryTurn = {});
  byId("gallery").setAttribute("aria-busy", true);
  for (const { sample, firstChild: canvas } of [...byId("gallery").children]) {
    await new Promise((resume) => setTimeout(resume));
    if (turn !== map.galleryTurn) return;
    paint(canvas, sample, fittedView(sample, canvas.clientWidth, canvas.clientHeight, 0), map.coloring, { density: SHARP });
  }
  byId("gallery").setAttribute("aria-busy", false);
}

function showGallery(samples) {
  const tiles = samples.map((sample) => {
    const onclick = () => {
      openSample(sample);
      byId("map-section").scrollIntoView();
    };
    const name = html("div", { class: "strong clip", title: sample.name }, sample.name);
    const facts = html("div", { class: "hint clip" }, describeSample(sample));
    return Object.assign(html("button", { type: "button", onclick }, html("canvas"), name, facts), { sample });
  });
  byId("gallery").replaceChildren(...tiles);
  markOpenSample();
  return paintGallery();
}

function repaintAll() {
  paintMap();
  paintGallery();
}

async function colorBy(choice) {
  byId("color-by").value = choice;
  byId("gallery").setAttribute("aria-busy", true);
  const coloring = await loadColoring(choice);
  if (byId("color-by").value !== String(choice)) return;
  map.coloring = coloring;
  repaintAll();
}

function saveMap() {
  paintMap(3);
  const download = `${map.sample.name} ${byId("color-by").selectedOptions[0].text}.png`;
  html("a", { href: map.canvas.toDataURL(), download }).click();
  paintMap();
}

function listenToMap() {
  const { canvas } = map;
  const around = (event) => [event.offsetX - canvas.clientWidth / 2, event.offsetY - canvas.clientHeight / 2];
  let grip = null;
  canvas.onpointerdown = (event) => {
    grip = event;
    canvas.setPointerCapture(event.pointerId);
  };
  canvas.onlostpointercapture = () => (grip = null);
  canvas.onpointermove = (event) => {
    showTip(event, grip ? "" : describeCell(map.cellAt(event.offsetX, event.offsetY)));
    if (grip?.pointerId !== event.pointerId) return;
    moveMap({ right: event.clientX - grip.clientX, down: event.clientY - grip.clientY });
    grip = event;
  };
  canvas.ondblclick = (event) => moveMap({ factor: 2, around: around(event) });
  // Until the map is clicked the wheel scrolls the page. A pinch comes as a wheel with Ctrl.
  canvas.onwheel = (event) => {
    if (document.activeElement !== canvas && !event.ctrlKey) return;
    event.preventDefault();
    moveMap({ factor: Math.exp(Math.max(-0.3, Math.min(0.3, -event.deltaY / 200))), around: around(event) });
  };
  const keys = {
    ArrowLeft: { right: 60 },
    ArrowRight: { right: -60 },
    ArrowUp: { down: 60 },
    ArrowDown: { down: -60 },
    "+": { factor: 1.6 },
    "-": { factor: 1 / 1.6 },
  };
  canvas.onkeydown = (event) => {
    if (!(event.key in keys) || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    moveMap(keys[event.key]);
  };
  byId("zoom-in").onclick = () => moveMap(keys["+"]);
  byId("zoom-out").onclick = () => moveMap(keys["-"]);
  byId("zoom-fit").onclick = () => {
    map.view = null;
    paintMap();
  };
  byId("save-map").onclick = saveMap;
  byId("sample").onchange = (event) => openSample(drawnSamples[event.target.selectedIndex]);
  byId("color-by").onchange = (event) => colorBy(event.target.value);
  byId("cell-size").oninput = byId("depth").oninput = repaintSoon;
  document.addEventListener("isolate", repaintAll);
  addEventListener("resize", repaintSoon);
}

const FEATURE_NOUNS = { "cell-types": "Cell types", embedding: "Dimensions" };
const featureNoun = FEATURE_NOUNS[data.kind] ?? "Markers";

function listChoices() {
  for (const sample of drawnSamples) byId("sample").append(html("option", {}, sample.name));
  const menu = byId("color-by");
  menu.append(html("option", { value: "domain" }, "Domain"));
  if (cells.confidence) menu.append(html("option", { value: "confidence" }, "Confidence"));
  const features = data.features.map(({ name }, value) => html("option", { value }, name));
  features.sort((a, b) => a.text.localeCompare(b.text, "en", { numeric: true }));
  if (features.length) menu.append(html("optgroup", { label: featureNoun }, features));
}

async function showMaps() {
  await loadCells();
  map.coloring = await loadColoring("domain");
  listChoices();
  if (cells.x.length < data.cells) {
    byId("draw-note").hidden = false;
    byId("draw-note").textContent =
      `The maps show a random draw of ${whole(cells.x.length)} of the ${counted(data.cells, data.unit)}. ` +
      `Counts and shares are those of all ${data.unit}s.`;
  }
  openSample(drawnSamples[0]);
  listenToMap();
  if (drawnSamples.length === 1) return;
  byId("gallery").classList.toggle("few", drawnSamples.length <= 9);
  await paginate(byId("gallery-pager"), drawnSamples, 20, (sample) => `${sample.name} ${sample.group}`, showGallery);
}
