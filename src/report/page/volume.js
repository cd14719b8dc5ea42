"use strict";
// A volume, or a stack of serial sections, that turns.

const MOST_POINTS = 60_000; // As in annotations.cpp.
const volume = { yaw: 0.5, pitch: 1 };
const isVolume = ({ z: [low, high] }) => high > low;

/** Some cells, each with x, y and z around their centre; and their greatest distance from it, flat and in depth. */
async function volumePoints() {
  const registered = await channel("registered", Float32Array);
  const samples = registered ? drawnSamples : [isVolume(map.sample) ? map.sample : drawnSamples.find(isVolume)];
  const stride = data.registered?.stride ?? Math.ceil((samples[0].end - samples[0].begin) / MOST_POINTS);
  const points = [];
  for (const { begin, end, step, x, y, z } of samples) {
    for (let cell = Math.ceil(begin / stride) * stride; cell < end; cell += stride) {
      const moved = registered?.subarray((3 * cell) / stride);
      const place = [x[0] + step * cells.x[cell], y[0] + step * cells.y[cell], moved ? moved[2] : ((z[1] - z[0]) * cells.z[cell]) / 255];
      if (moved && byId("registered").checked) [place[0], place[1]] = moved;
      points.push({ cell, place });
    }
  }
  const centre = [0, 1, 2].map((axis) => sum(points.map(({ place }) => place[axis])) / points.length);
  let [across, deep] = [0, 0];
  for (const point of points) {
    point.place = point.place.map((position, axis) => position - centre[axis]);
    across = Math.max(across, Math.hypot(point.place[0], point.place[1]));
    deep = Math.max(deep, Math.abs(point.place[2]));
  }
  return { points, across, deep, spacing: registered ? samples[0].spacing * Math.sqrt(stride) : Math.cbrt((4 * across * across * deep) / points.length) };
}

/** Discs in a depth buffer, darker the farther they are. */
function paintVolume() {
  const canvas = byId("volume");
  const [width, height] = [canvas.clientWidth, canvas.clientHeight];
  const { points, across, deep, spacing, yaw, pitch } = volume;
  const stretch = 2 ** byId("stretch").valueAsNumber;
  const reach = Math.hypot(across, deep * stretch) || 1;
  const zoom = (0.55 * Math.min(width, height)) / reach;
  const radius = Math.max(1, Math.min(8, Math.round(0.55 * spacing * zoom)));
  const image = new ImageData(width, height);
  const depths = new Float32Array(width * height).fill(-Infinity);
  const [colors, isColored] = [map.coloring.colors.map(rgbOf), shownCodes()];
  const [cosYaw, sinYaw, cosPitch, sinPitch] = [Math.cos(yaw), Math.sin(yaw), Math.cos(pitch), Math.sin(pitch)];
  for (const { cell, place: [x, y, z] } of points) {
    if (!isColored[shown.codes[cell]]) continue;
    const forward = x * sinYaw + y * cosYaw;
    const column = Math.round(width / 2 + zoom * (x * cosYaw - y * sinYaw));
    const row = Math.round(height / 2 + zoom * (forward * cosPitch - z * stretch * sinPitch));
    const depth = forward * sinPitch + z * stretch * cosPitch;
    const [light, color] = [Math.min(1, 0.85 + (0.3 * depth) / reach), colors[map.coloring.values[cell]]];
    for (let j = Math.max(0, row - radius); j <= Math.min(height - 1, row + radius); j++) {
      for (let i = Math.max(0, column - radius); i <= Math.min(width - 1, column + radius); i++) {
        const pixel = j * width + i;
        if (depth <= depths[pixel] || (i - column) ** 2 + (j - row) ** 2 > radius * radius) continue;
        depths[pixel] = depth;
        for (let part = 0; part < 3; part++) image.data[4 * pixel + part] = light * color[part];
        image.data[4 * pixel + 3] = 255;
      }
    }
  }
  Object.assign(canvas, { width, height }).getContext("2d").putImageData(image, 0, 0);
}

function turnVolume(right, down) {
  volume.yaw -= right / 150;
  volume.pitch = Math.max(0, Math.min(Math.PI, volume.pitch - down / 150));
  cancelAnimationFrame(volume.frame);
  volume.frame = requestAnimationFrame(paintVolume);
}

function showVolume() {
  const canvas = byId("volume");
  byId("registered-control").hidden = !data.registered;
  const reload = async () => {
    Object.assign(volume, await volumePoints());
    paintVolume();
  };
  whenNear(canvas, async () => {
    Object.assign(volume, await volumePoints());
    // Sections lie so close that they would hide each other.
    if (data.registered) byId("stretch").value = Math.log2((0.6 * volume.across) / volume.deep);
    paintVolume();
    byId("registered").onchange = reload;
    document.addEventListener("recolor", () => whenNear(canvas, reload));
    byId("stretch").oninput = paintVolume;
    canvas.onpointerdown = (event) => canvas.setPointerCapture(event.pointerId);
    canvas.onpointermove = (event) => event.buttons && turnVolume(event.movementX, event.movementY);
    canvas.onkeydown = (event) => {
      if (!event.key.startsWith("Arrow")) return;
      event.preventDefault();
      turnVolume(-(MAP_KEYS[event.key].right ?? 0) / 3, -(MAP_KEYS[event.key].down ?? 0) / 3);
    };
  });
}
