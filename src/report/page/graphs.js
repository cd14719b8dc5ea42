"use strict";
// The tree of domains, and PAGA's graph.

const TREE_TOP = 10;
const treeRow = Math.max(3, Math.min(16, 260 / data.leaves.length));
const heightOfLevel = (level) => TREE_TOP + treeRow * (level - 1);
const levelWith = (count) => data.levels.find(({ name }) => domainsAt(name).length === count);

function markTreeLevel() {
  const y = heightOfLevel(domainsAt(session.edits.level).length - treeOutsiders() - 0.5);
  byId("tree-level")?.setAttribute("transform", `translate(0 ${y})`);
}

/** With `within`, some domains are not in the tree. */
const treeOutsiders = () => data.leaves.length - 1 - (data.tree.level?.length ?? 0);

function showTree() {
  const nodes = new Map(data.leaves.map((leaf) => [leaf.name, { ...leaf, level: data.leaves.length - treeOutsiders() }]));
  let root;
  for (const { first, second, joined, level } of rowsOf(data.tree)) {
    const parts = [first, second].map((name) => nodes.get(String(name)));
    // The tree is of domains that have been changed since.
    if (parts.includes(undefined)) return byId("tree").append("The tree no longer fits these domains.");
    nodes.set(String(joined), (root = { name: String(joined), level, parts, code: parts[0].code === parts[1].code ? parts[0].code : 0 }));
  }
  const pitch = Math.max(14, Math.min(48, (byId("tree").clientWidth - 60) / data.leaves.length));
  const marks = [];
  let right = 20;
  const draw = (node) => {
    const [y, color] = [heightOfLevel(node.level), data.domains[node.code - 1]?.color ?? "#8793a2"];
    if (!node.parts) {
      const x = (right += pitch) - pitch / 2;
      marks.push(
        svg("rect", { x: x - 6, y, width: 12, height: 12, rx: 3, fill: color, tip: counted(node.cells, data.unit) }),
        svg("text", { transform: `translate(${x + 4} ${y + 17}) rotate(-90)`, "text-anchor": "end" }, shortened(node.name, 20)),
      );
      return [x, y];
    }
    const [[x1, y1], [x2, y2]] = node.parts.map(draw);
    const level = levelWith(node.level + treeOutsiders());
    const onclick = () => level && (chooseLevel(level), scrollTo(0, 0));
    marks.push(
      svg("path", { d: `M${x1} ${y1}V${y}H${x2}V${y2}`, fill: "none", stroke: color, "stroke-width": 2 }),
      svg("circle", { cx: (x1 + x2) / 2, cy: y, r: 4, class: "link", onclick, tip: `${node.name}\n${counted(node.level, "domain")}` }),
    );
    return [(x1 + x2) / 2, y];
  };
  draw(root);
  const cut = svg("line", { id: "tree-level", x2: right + 20, stroke: "#b2182b", "stroke-dasharray": "5 3" });
  const height = heightOfLevel(data.leaves.length) + 24 + longest(data.leaves.map(({ name }) => name), 20);
  byId("tree").append(chart(right + 20, height, "Tree of domains", [cut, ...marks]));
  markTreeLevel();
}

const pagaRows = rowsOf(data.paga).filter((row) => domainsByName.has(String(row.domain_a)) && domainsByName.has(String(row.domain_b)));

/** The domains lie on a circle in the order of a walk through the spanning tree, so its lines never cross. */
function showTrajectory() {
  const edges = pagaRows.map((row) => ({ ...row, ends: [row.domain_a, row.domain_b].map((name) => domainsByName.get(String(name))) }));
  const order = new Set();
  const visit = (domain) => {
    if (order.has(domain)) return;
    order.add(domain);
    for (const { ends, in_tree } of edges) if (in_tree && ends.includes(domain)) ends.forEach(visit);
  };
  edges.flatMap(({ ends }) => ends).forEach(visit);
  const domains = [...order];
  const radius = Math.max(130, 5 * domains.length);
  const centre = [radius + 40 + longest(domains.map(({ label }) => label), 24), radius + 40];
  const place = (domain, distance = radius) => {
    const angle = (2 * Math.PI * domains.indexOf(domain)) / domains.length;
    return [centre[0] - distance * Math.cos(angle), centre[1] - distance * Math.sin(angle)];
  };
  const lines = edges
    .filter(({ connectivity, in_tree }) => in_tree || connectivity >= 0.05)
    .sort((a, b) => a.in_tree - b.in_tree)
    .map(({ ends, connectivity, in_tree }) => {
      const [[x1, y1], [x2, y2]] = ends.map((domain) => place(domain));
      const tip = `${ends[0].label} and ${ends[1].label}: ${number(connectivity, 2)}`;
      return svg("line", { x1, y1, x2, y2, stroke: in_tree ? "#1c2430" : "#c4ccd6", "stroke-width": 1 + 7 * connectivity, tip });
    });
  const nodes = domains.map((domain) => {
    const [[cx, cy], [x, y]] = [place(domain), place(domain, radius + 22)];
    const label = svg("text", { x, y: y + 4, "text-anchor": x < centre[0] - 1 ? "end" : "start" }, shortened(domain.label, 24));
    const r = 6 + 12 * Math.sqrt(domain.cells / assignedCells);
    return svg("g", { "data-domain": domain.code }, svg("circle", { cx, cy, r, fill: domain.color, stroke: "#fff" }), label);
  });
  byId("paga").append(chart(2 * centre[0], 2 * centre[1], "PAGA graph", [...lines, ...nodes]));
  const pseudotime = data.annotations.find(({ name }) => name.endsWith("pseudotime"));
  byId("map-pseudotime").hidden = !pseudotime;
  byId("map-pseudotime").onclick = () => showOnMap(pseudotime.id);
}
