"use strict";
// What the domains are made of: an annotation's classes, and profiles along a margin or the depth.

function showMakeUp() {
  const annotation = classAnnotations[byId("annotation").selectedIndex];
  const { name, counts, ari } = annotation;
  const key = classKey(annotation);
  const rows = counts.flatMap((row, i) => {
    const heading = html("div", { class: "wrap" }, namedDomain(data.domains[i].name));
    const parts = stackRow(heading, row.map((count, j) => ({ ...key[j], count })));
    return parts.map((part) => fill(part, { "data-domain": i + 1 }, []));
  });
  byId("make-up").replaceChildren(...rows);
  fadeOthers(byId("make-up"));
  byId("make-up-key").replaceChildren(...key.map(({ color, label }) => keyEntry(color, label)));
  const matching = sum(counts.map((row) => Math.max(...row))) / sum(counts.map(sum));
  byId("annotations-caption").textContent =
    `Each domain's make-up by “${name}”. Agreement: adjusted Rand index ${number(ari, 2)}; ` +
    `${percent(matching || 0)} of the annotated ${data.unit}s have their domain's commonest class.`;
  byId("map-annotation").onclick = () => showOnMap(annotation.id);
  byId("map-mismatches").onclick = () => showOnMap(`mismatch-${annotation.id}`);
}

function showAnnotations() {
  byId("annotation").append(...classAnnotations.map(({ name }) => html("option", {}, name)));
  byId("annotation").onchange = showMakeUp;
  showMakeUp();
}

const profileRows = ["margin", "depth"].flatMap((axis) => rowsOf(data[`${axis}_profile`]).map((row) => ({ ...row, axis })));
const PROFILE_MEASURES = { density: data.umPerUnit ? "Density" : "Density per unit", percent: "Per cent of cells", mean: "Mean of each feature" };

function profilePlot([name, rows]) {
  const box = { left: 56, right: 240, top: 8, bottom: 118 };
  const [first, last] = [rows[0].position, rows.at(-1).position];
  const x = (position) => box.left + ((box.right - box.left) * (position - first)) / (last - first || 1);
  const values = rows.map(({ value }) => value);
  const [axis, y] = verticalAxis(rows[0].measure === "mean" ? values : [0, ...values], box);
  const step = roundStep((last - first) / 2.5 || 1);
  for (let tick = Math.ceil(first / step); tick * step <= last; tick++) {
    axis.append(svg("text", { x: x(tick * step), y: box.bottom + 15, "text-anchor": "middle" }, number(tick * step)));
  }
  const border = first < 0 && last > 0 ? [svg("line", { x1: x(0), x2: x(0), y1: box.top, y2: box.bottom, stroke: "#5b6675", "stroke-dasharray": "4 3" })] : [];
  const line = svg("polyline", { points: rows.map((row) => `${x(row.position)},${y(row.value)}`).join(" "), fill: "none", stroke: "#0b5c94", "stroke-width": 2 });
  const dots = rows.map(({ position, value }) => svg("circle", { cx: x(position), cy: y(value), r: 2.5, fill: "#0b5c94", tip: `${number(value)} at ${number(position)}` }));
  return html("figure", {}, html("figcaption", { class: "strong wrap" }, name), chart(box.right + 14, box.bottom + 22, name, [axis, ...border, line, ...dots]));
}

function showProfiles() {
  const kinds = groupBy(profileRows.filter(({ value }) => value !== null), ({ axis, measure }) => `${PROFILE_MEASURES[measure] ?? measure}, by ${axis}`);
  byId("profile").append(...[...kinds.keys()].map((kind) => html("option", {}, kind)));
  byId("profile").onchange = () => {
    const rows = kinds.get(byId("profile").value);
    const [{ axis, domain, measure }] = rows;
    byId("profiles-caption").textContent =
      (axis === "margin"
        ? `Along the distance to the border of ${labelOf(domain)}, in ${LENGTH}: negative inside it, positive outside. `
        : `Along the relative depth, from 0 to 1 between the layers ${domain}. `) +
      (measure === "density" && data.umPerUnit ? `Densities are per mm${drawnSamples.some(isVolume) ? "³" : "²"}. ` : "") +
      "All samples are pooled.";
    const show = (page) => byId("profiles").replaceChildren(...page.map(profilePlot));
    paginate(byId("profiles-pager"), [...groupBy(rows, ({ name }) => name)], 12, ([name]) => name, show);
  };
  byId("profile").onchange();
}
