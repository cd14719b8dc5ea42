"use strict";
// The legend, and the domains that it isolates in every figure.

const isolated = new Set();
const isShown = (code) => isolated.size === 0 || isolated.has(code);

/** Fades what belongs to the other domains. Such elements carry the attribute data-domain. */
function fadeOthers(root = document) {
  for (const node of root.querySelectorAll("[data-domain]")) {
    node.classList.toggle("faded", !isShown(Number(node.dataset.domain)));
  }
}

function isolate(codes) {
  isolated.clear();
  for (const code of codes) isolated.add(code);
  for (const entry of byId("legend").children) {
    entry.setAttribute("aria-pressed", isolated.has(Number(entry.dataset.domain)));
  }
  byId("show-all").disabled = isolated.size === 0;
  fadeOthers();
  document.dispatchEvent(new Event("isolate"));
}

const flagsByDomain = new Map(rowsOf(data.domain_checks).map((row) => [String(row.domain), row.flags]));

function legendEntry({ code, color, name, label, cells, markers }, share) {
  const flags = flagsByDomain.get(name);
  const onclick = (event) => {
    const others = [...isolated].filter((other) => other !== code);
    if (event.shiftKey || event.ctrlKey || event.metaKey) isolate(isolated.has(code) ? others : [...others, code]);
    else isolate(isolated.has(code) && others.length === 0 ? [] : [code]);
  };
  const tip = [counted(cells, data.unit), markers.length ? `High in ${markers.join(", ")}` : ""].join("\n");
  const best = markers.slice(0, 3).filter((_, i) => i === 0 || markers.slice(0, i + 1).join("").length <= 40);
  return html(
    "button",
    { type: "button", "data-domain": code, "aria-pressed": false, tip, onclick },
    swatch(color),
    html("span", { class: "name" }, label),
    html("span", { class: "share" }, share),
    flags ? html("span", { class: "flags" }, `Check: ${flags}`) : [],
    // An embedding's dimensions mean nothing to a reader.
    data.kind === "embedding" ? [] : html("span", { class: "markers" }, best.join(", ")),
  );
}

function showLegend() {
  const entries = data.domains.map((domain) => legendEntry(domain, domain.cells ? percent(domain.cells / assignedCells) : "absent"));
  const cells = data.cells - assignedCells;
  if (cells > 0) {
    const none = { code: 0, color: data.unassignedColor, label: "Unassigned", cells, markers: [] };
    entries.push(legendEntry(none, counted(cells, data.unit)));
  }
  byId("legend").append(...entries);
  byId("show-all").onclick = () => isolate([]);
}
