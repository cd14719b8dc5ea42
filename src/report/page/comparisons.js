"use strict";
// The tests that `compare` made, each with the replicates behind it.

const FAMILIES = { share: "Shares of the tissue", instance: "Single structures", expression: "Expression", margin_density: "Densities at the margin", margin_expression: "Expression at the margin", depth_density: "Densities by depth", depth_expression: "Expression by depth" };
const LENGTH = data.umPerUnit ? "µm" : "units";
const MEASURES = {
  cell_share: "share of cells",
  area_share: "share of area",
  volume_share: "share of volume",
  density: `structures per ${data.umPerUnit ? "mm" : "unit"}²`,
  per_1000_cells: "structures per 1,000 cells",
  area: `median area, ${LENGTH}²`,
  perimeter: `median perimeter, ${LENGTH}`,
  elongation: "median elongation",
  thickness: `median thickness, ${LENGTH}`,
  volume: `median volume, ${LENGTH}³`,
};

const measureKey = (row) => JSON.stringify([row.by, row.family, row.domain, row.measure]);
const measureName = (test) => (test.family === "expression" ? test.measure : (MEASURES[test.measure] ?? test.measure));
const isSignificant = (test) => test.p_adjusted !== null && test.p_adjusted < 0.05;
const isTrend = (test) => test.test === "Jonckheere-Terpstra";
const groupsOf = (test) => `${test.group_a} ${isTrend(test) ? "to" : "vs"} ${test.group_b}`;
const pointsByMeasure = groupBy(pointRows, measureKey);

/** A dot per replicate and a line at each group's mean. */
function dotPlot(test, points) {
  const groups = [...groupBy(points, (point) => point.group)];
  const column = Math.max(0.92 * longest(groups.map(([group]) => group), 14) + 6, 190 / groups.length);
  const box = { left: 50, right: 50 + column * groups.length, top: 10, bottom: 140 };
  const values = points.map((point) => point.value);
  const isShare = test.family === "share";
  const format = isShare ? (share) => `${number(100 * share)}%` : (value) => number(value, 4);
  const [axis, y] = verticalAxis(isShare ? [0, ...values] : values, box, format);
  const color = domainsByName.get(test.domain)?.color ?? data.unassignedColor;
  const marks = groups.flatMap(([group, members], i) => {
    const x = box.left + (i + 0.5) * column;
    const mean = y(sum(members.map((point) => point.value)) / members.length);
    const dots = members.map(({ replicate, value }, j) => {
      const cx = x + 0.45 * column * (((0.5 + 0.618 * j) % 1) - 0.5); // Golden steps spread the dots evenly.
      const r = members.length > 40 ? 2 : 3.5;
      return svg("circle", { cx, cy: y(value), r, fill: color, stroke: "#0006", tip: `${replicate}: ${format(value)}` });
    });
    const line = svg("line", { x1: x - 0.32 * column, x2: x + 0.32 * column, y1: mean, y2: mean, stroke: "#1c2430", "stroke-width": 2 });
    const label = shortened(group, 14);
    return [line, ...dots, svg("text", { x, y: box.bottom + 17, "text-anchor": "middle", "font-size": 11, tip: group }, label)];
  });
  const verdict = test.p_adjusted === null ? "not tested" : `adjusted p = ${number(test.p_adjusted, 2)}`;
  return html(
    "figure",
    { "data-domain": domainsByName.get(test.domain)?.code ?? 0 },
    html(
      "figcaption",
      {},
      html("div", {}, html("strong", {}, namedDomain(test.domain)), ` · ${measureName(test)}`),
      html("div", { class: "hint clip" }, isTrend(test) ? `Trend from ${groupsOf(test)}` : groupsOf(test)),
      html("div", { class: isSignificant(test) ? "hint strong" : "hint" }, verdict),
    ),
    chart(box.right + 4, box.bottom + 24, measureName(test), [axis, ...marks]),
  );
}

function showTests(tests) {
  const firstOfEach = [...groupBy(tests, measureKey)].filter(([key]) => pointsByMeasure.has(key));
  byId("test-plots").replaceChildren(...firstOfEach.map(([key, [test]]) => dotPlot(test, pointsByMeasure.get(key))));
  fadeOthers(byId("test-plots"));
  const mean = (test, value) => (test.family === "share" ? percent(value) : number(value));
  const columns = [
    ["Domain", (test) => namedDomain(test.domain)],
    ["Measure", measureName],
    ["Groups", groupsOf],
    ["Replicates", (test) => (isTrend(test) ? test.n_replicates : `${test.n_a} and ${test.n_b}`), "number"],
    ["Means", (test) => `${mean(test, test.mean_a)} → ${mean(test, test.mean_b)}`, "number"],
    ["Effect", (test) => html("span", { tip: `${test.effect_type}; ${test.test}` }, number(test.effect, 2)), "number"],
    ["p", (test) => number(test.p_value, 2), "number"],
    ["Adjusted p", (test) => html(isSignificant(test) ? "strong" : "span", {}, number(test.p_adjusted, 2)), "number"],
  ];
  if (tests.some((test) => test.note)) columns.push(["Note", (test) => test.note ?? ""]);
  byId("tests").replaceChildren(table(columns, tests));
}

function showComparisons() {
  const families = groupBy(testRows, (test) => test.family);
  for (const value of families.keys()) byId("family").append(html("option", { value }, FAMILIES[value] ?? value));
  const textOf = (test) => `${domainsByName.get(test.domain)?.label} ${measureName(test)}`;
  const showFamily = () => paginate(byId("tests-pager"), families.get(byId("family").value), 12, textOf, showTests);
  byId("family").onchange = showFamily;
  showFamily();
  const listed = (valueOf) => distinct(testRows.map(valueOf)).join(", ");
  byId("comparisons-caption").textContent =
    `Between the groups of “${listed((test) => test.by)}”, smallest p-value first. ` +
    "A dot is a sample or a donor, never a cell, and a line is a group's mean.";
  byId("tests-note").textContent = [
    `Test: ${listed((test) => `${test.test} (effect: ${test.effect_type})`)}. Adjusted p-values below 0.05 are in bold.`,
    data.kind === "counts" ? "Expression is log2(1 + counts per million)." : "",
    data.testCount > testRows.length ? `This page holds ${whole(testRows.length)} of the ${whole(data.testCount)} tests.` : "",
  ].join(" ");
}
