"use strict";
// The gallery of instances.

const samplesByName = new Map(drawnSamples.map((sample) => [sample.name, sample]));
const instanceRows = rowsOf(data.instances).filter(({ sample, domain }) => samplesByName.has(String(sample)) && domainsByName.has(String(domain)));

/** A view that holds the instance, as far as its cell count and elongation tell its extent. */
function viewOfInstance({ sample: name, x, y, n_cells, elongation }, width, height) {
  const sample = samplesByName.get(String(name));
  const side = sample.spacing * (4 + 1.6 * Math.sqrt(n_cells * Math.min(elongation ?? 1, 10)));
  const zoom = Math.max((Math.min(width, height) * sample.step) / side, fittedView(sample, width, height, 0).zoom);
  return [sample, { x: (x * sample.unit - sample.x[0]) / sample.step, y: (y * sample.unit - sample.y[0]) / sample.step, zoom }];
}

function instanceTile(row) {
  const onclick = async () => {
    const [sample, view] = viewOfInstance(row, map.canvas.clientWidth / 2, map.canvas.clientHeight / 2);
    await openSample(sample);
    map.view = view;
    paintMap();
    scrollTo(0, 0);
  };
  const area = data.umPerUnit && row.area >= 1e5 ? `${number(row.area / 1e6)} mm²` : `${number(row.area)} ${LENGTH}²`;
  const size = row.area ? area : counted(row.n_cells, data.unit);
  const sample = drawnSamples.length > 1 ? html("div", { class: "hint wrap" }, samplesByName.get(String(row.sample)).label) : [];
  const tip = `Instance ${row.instance}\n${counted(row.n_cells, data.unit)}`;
  return Object.assign(html("button", { type: "button", onclick, tip }, html("canvas"), html("div", { class: "strong" }, size), sample), { row });
}

async function paintInstances() {
  for (const { row, firstChild: canvas } of [...byId("instances").children]) {
    const [sample, view] = viewOfInstance(row, canvas.clientWidth, canvas.clientHeight);
    await loadOverview(sample);
    paint(canvas, sample, view, map.coloring, { density: SHARP });
  }
}

function showInstances() {
  const byDomain = groupBy(instanceRows, ({ domain }) => String(domain));
  const menu = byId("instance-domain");
  menu.append(...[...byDomain.keys()].map((value) => html("option", { value }, labelOf(value))));
  const paintSoon = () => whenNear(byId("instances"), paintInstances);
  menu.onchange = () => {
    byId("instances").replaceChildren(...byDomain.get(menu.value).map(instanceTile));
    paintSoon();
  };
  document.addEventListener("recolor", paintSoon);
  menu.onchange();
}
