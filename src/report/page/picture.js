"use strict";
// The maps as a PNG file, with their legend.

const PICTURE_DENSITY = 3;
const KEY_ROW = 22;

/** Each map's classes under its name. Outlines show the domains too. */
function pictureKey() {
  const colorings = panels().map(([, coloring]) => coloring);
  const hasDomains = byId("outlines").checked || colorings.some(({ isDomain }) => isDomain);
  const domains = shown.domains.filter(({ code, cells }) => cells > 0 && isShown(code));
  if (isShown(0) && sum(shown.domains.map(({ cells }) => cells)) < data.cells) domains.push({ label: "Unassigned", color: data.unassignedColor });
  const stains = byId("show-image").checked ? (map.sample.image?.stains ?? []) : [];
  return [
    ...(hasDomains ? [{ label: "Domains" }, ...domains] : []),
    ...colorings.filter(({ key, isDomain }) => key && !isDomain).flatMap(({ name, key }) => [{ label: name }, ...key]),
    ...(stains.length ? [{ label: "Image" }, ...stains.map(({ name, color }) => ({ label: name, color }))] : []),
  ];
}

function savePicture() {
  paintMap(PICTURE_DENSITY);
  const { clientWidth: width, clientHeight: height } = map.canvas;
  const key = pictureKey();
  const perColumn = Math.max(1, Math.floor((height - 12) / KEY_ROW));
  const column = 46 + 1.1 * longest(key.map(({ label }) => label), 40);
  const left = width * panels().length;
  const size = [left + column * Math.ceil(key.length / perColumn), height].map((side) => Math.round(PICTURE_DENSITY * side));
  const context = Object.assign(html("canvas"), { width: size[0], height: size[1] }).getContext("2d");
  Object.assign(context, { fillStyle: "#ffffff" }).fillRect(0, 0, ...size);
  context.scale(PICTURE_DENSITY, PICTURE_DENSITY);
  panels().forEach(([canvas], i) => context.drawImage(canvas, i * width, 0, width, height));
  key.forEach(({ label, color }, i) => {
    const [x, y] = [left + 12 + column * Math.floor(i / perColumn), 10 + KEY_ROW * (i % perColumn)];
    if (color) Object.assign(context, { fillStyle: color }).fillRect(x, y, 14, 14);
    Object.assign(context, { fillStyle: "#1c2430", font: `${color ? "" : "bold "}12px ${getComputedStyle(document.body).fontFamily}` });
    context.fillText(shortened(label, 40), color ? x + 21 : x, y + 11);
  });
  html("a", { href: context.canvas.toDataURL(), download: `${map.sample.name} ${map.coloring.name}.png` }).click();
  paintMap();
}
