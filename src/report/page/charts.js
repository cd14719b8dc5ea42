"use strict";
// The marker heat map, the composition, the evidence for the number of domains, and novel domains.

const BLUE_TO_RED = ["#2166ac", "#67a9cf", "#d1e5f0", "#f7f7f7", "#fddbc7", "#ef8a62", "#b2182b"];

/** The width of the widest text in the charts' font, once cut to `most` letters. */
function longest(texts, most) {
  const ruler = html("canvas").getContext("2d");
  ruler.font = `12px ${getComputedStyle(document.body).fontFamily}`;
  return Math.max(0, ...texts.map((text) => ruler.measureText(shortened(text, most)).width));
}

/** Grid lines and labels for `values`, and the function from a value to its height. */
function verticalAxis(values, { left, right, top, bottom }, format = number) {
  let [low, high] = [Math.min(...values), Math.max(...values)];
  if (low === high) high = low + (Math.abs(low) || 1);
  const step = roundStep((high - low) / 2.5);
  [low, high] = [Math.floor(low / step), Math.ceil(high / step)];
  const y = (value) => bottom - ((bottom - top) * (value / step - low)) / (high - low);
  const axis = svg("g", { class: "axis" });
  for (let i = 0; i <= high - low; i++) {
    const value = (low + i) * step;
    axis.append(
      svg("line", { x1: left, x2: right, y1: y(value), y2: y(value) }),
      svg("text", { x: left - 6, y: y(value) + 4, "text-anchor": "end" }, format(value)),
    );
  }
  return [axis, y];
}

function heatMapKey(left, top, limit) {
  const steps = Array.from({ length: 40 }, (_, i) =>
    svg("rect", { x: left + 4 * i, y: top, width: 4.5, height: 10, fill: blend(BLUE_TO_RED, i / 39) }),
  );
  const labels = [`≤ −${limit}`, "0", `≥ ${limit}`].map((text, i) =>
    svg("text", { x: left + 80 * i, y: top + 24, "text-anchor": ["start", "middle", "end"][i] }, text),
  );
  return svg("g", { class: "axis" }, steps, labels, svg("text", { x: left + 170, y: top + 9 }, "standard deviations"));
}

/** A column's name, which maps the feature where the page holds its values. */
function heatMapHeading(name, x, y) {
  const heading = svg("text", { transform: `translate(${x} ${y}) rotate(-55)`, tip: name }, shortened(name, 36));
  const position = data.features.findIndex((feature) => feature.name === name);
  if (position < 0) return heading;
  return fill(heading, { class: "link", onclick: () => showOnMap(position) }, []);
}

function showHeatMap() {
  const { features, means, cells: tested } = data.heatMap;
  const domains = data.domains.slice(0, means.length);
  const limit = means.flat().some((mean) => Math.abs(mean) > 1.25) ? 2 : 1;
  const left = 26 + longest(domains.map((domain) => domain.label), 24);
  const top = 14 + 0.82 * longest(features, 36);
  const room = byId("heat-map").clientWidth - left - 0.7 * top;
  const width = Math.max(15, Math.min(40, Math.floor(room / features.length)));
  const height = domains.length > 30 ? 16 : 26;
  const rows = domains.map((domain, i) => {
    const squares = means[i].map((mean, j) => {
      const color = mean === null ? "#fff" : blend(BLUE_TO_RED, 0.5 + mean / (2 * limit));
      const tip = `${features[j]} in ${domain.label}\n${number(mean, 2)} standard deviations from the mean`;
      return svg("rect", { x: left + j * width, width: width - 1, height: height - 1, fill: color, tip });
    });
    return svg(
      "g",
      { transform: `translate(0 ${top + i * height})`, "data-domain": domain.code },
      svg("text", { x: left - 24, y: height / 2 + 4, "text-anchor": "end" }, shortened(domain.label, 24)),
      svg("rect", { x: left - 18, y: height / 2 - 7, width: 13, height: 13, rx: 3, fill: domain.color }),
      squares,
    );
  });
  const headings = features.map((name, j) => heatMapHeading(name, left + (j + 0.5) * width + 2, top - 5));
  const bottom = top + rows.length * height;
  const right = left + Math.max(300, features.length * width + 0.7 * top);
  const parts = [...headings, ...rows, heatMapKey(left, bottom + 14, limit)];
  byId("heat-map").append(chart(right, bottom + 44, "Marker heat map", parts));
  byId("markers-caption").textContent = [
    "Each domain's mean against that of the whole tissue: red is higher, blue lower. Click a blue name to map it.",
    data.kind === "embedding" ? "The features are dimensions of an embedding, not genes or proteins." : "",
    tested < assignedCells ? `Estimated from a draw of ${counted(tested, data.unit)}.` : "",
    domains.length < data.domains.length ? `Only the first ${domains.length} domains are shown.` : "",
  ].join(" ");
}

/** A name, a bar of parts with {count, color, label} and perhaps a domain's code, and their total. */
function stackRow(name, parts) {
  const total = sum(parts.map(({ count }) => count));
  const pieces = parts
    .filter(({ count }) => count > 0)
    .map(({ count, color, label, code }) => {
      const share = count / total;
      const style = { width: `${100 * share}%`, background: color, color: inkOn(color) };
      const tip = `${label}: ${percent(share)}\n${counted(count, data.unit)}`;
      return html("span", { style, tip, ...(code && { "data-domain": code }) }, share >= 0.05 ? `${Math.round(100 * share)}%` : "");
    });
  return [name, html("div", { class: "stack" }, pieces), html("div", { class: "count" }, counted(total, data.unit))];
}

const compositionRow = (name, counts) => stackRow(name, data.domains.map((domain) => ({ ...domain, count: counts[domain.code] })));

function showComposition() {
  const all = html("div", { class: "strong" }, "All samples");
  const overall = data.samples.length > 1 ? compositionRow(all, [0, ...data.domains.map((domain) => domain.cells)]) : [];
  const groups = distinct(pointRows.map((point) => point.group));
  const samples = [...data.samples].sort((a, b) => groups.indexOf(a.group) - groups.indexOf(b.group));
  const inGroup = (group, name) => (group ? `${group} · ${name}` : name);
  paginate(byId("composition-pager"), samples, 30, ({ group, name }) => inGroup(group, name), (page) => {
    const rows = page.flatMap((sample) =>
      compositionRow(html("div", { class: "wrap", tip: sample.name }, inGroup(sample.group, sample.label)), sample.counts),
    );
    byId("composition").replaceChildren(...overall, ...rows);
    fadeOthers(byId("composition"));
  });
}

const evidenceRows = rowsOf(data.k_evidence).filter((row) => Number.isFinite(row.score));

/** `column` by the number of domains, with the chosen number marked and `limit` as a dashed line. */
function evidenceChart(label, column, limit) {
  const rows = evidenceRows.filter((row) => Number.isFinite(row[column]));
  const box = { left: 60, right: 480, top: 24, bottom: 210 };
  const [first, last] = [evidenceRows[0].k, evidenceRows.at(-1).k];
  const x = (k) => box.left + ((box.right - box.left) * (k - first + 0.5)) / (last - first + 1);
  const [axis, y] = verticalAxis(rows.flatMap((row) => [row[column], row[limit] ?? 0]), box);
  const chosen = evidenceRows.find((row) => row.chosen)?.k ?? data.domains.length;
  const centred = (attributes, text) => svg("text", { ...attributes, "text-anchor": "middle" }, text);
  const line = (name, style) =>
    svg("polyline", { points: rows.map((row) => `${x(row.k)},${y(row[name])}`).join(" "), fill: "none", ...style });
  const marks = rows.flatMap(({ k, [column]: value }) => {
    if (k % Math.ceil(evidenceRows.length / 14) === 0) axis.append(centred({ x: x(k), y: box.bottom + 18 }, k));
    const style = k === chosen ? { r: 6, fill: "#0b5c94" } : { r: 3.5, fill: "#8793a2" };
    const dot = svg("circle", { cx: x(k), cy: y(value), ...style, tip: `${counted(k, "domain")}: ${number(value)}` });
    return k === chosen ? [dot, centred({ x: x(k), y: y(value) - 12, class: "strong" }, `chosen: ${k}`)] : [dot];
  });
  return chart(box.right + 20, box.bottom + 44, `${label} by number of domains`, [
    axis,
    limit ? line(limit, { stroke: "#b2182b", "stroke-dasharray": "5 3" }) : "",
    line(column, { stroke: "#8793a2", "stroke-width": 1.5 }),
    ...marks,
    centred({ x: (box.left + box.right) / 2, y: box.bottom + 38 }, "Number of domains"),
    centred({ transform: `translate(12 ${(box.top + box.bottom) / 2}) rotate(-90)` }, label),
  ]);
}

function showEvidence() {
  byId("evidence").append(evidenceChart("Score", "score"));
  const hasGains = evidenceRows.some((row) => Number.isFinite(row.gain_needed));
  if (hasGains) byId("evidence").append(evidenceChart("Gain over one fewer", "gain", "gain_needed"));
  byId("evidence-caption").textContent =
    "The score is high where the domains are compact in space and distinct in their features. " +
    (hasGains ? "One more domain must raise it by more than the dashed line, or be a clear structure on its own evidence. " : "") +
    "Where the curve bends gently, the numbers nearby describe the tissue about as well.";
}

const novelRows = rowsOf(data.novel_domains);

function showNovelDomains() {
  const plain = (value) => (typeof value === "number" ? whole(value) : value);
  const columns = [
    ["Domain", (row) => namedDomain(row.domain)],
    ["Cells", (row) => plain(row.cells), "number"],
    ["Samples", (row) => plain(row.samples)],
    ["Nearest known domain", (row) => namedDomain(row.nearest_domain)],
    ["Distance", (row) => number(row.distance), "number"],
    ["Higher in", (row) => row.higher],
    ["Lower in", (row) => row.lower],
  ];
  byId("novel").append(table(columns, novelRows));
}
