"use strict";
// The tissue's image: an overview that the page holds and, from a server, tiles for a closer look.

const TILE = 512; // Pixels a side, as view.cpp cuts them.
const MOST_TILES = 160;
const tiles = new Map(); // The least recently used comes first. One on its way is null.

async function loadOverview(sample) {
  const { image } = sample;
  if (!image) return;
  image.loading ??= createImageBitmap(new Blob([bytesOf(byId(`channel-image-${data.samples.indexOf(sample)}`))]));
  image.bitmap = await image.loading;
}

/** The tile if it is here. Otherwise it is asked for, if `isWanted`. */
function tileOf(place, isWanted) {
  const key = Object.values(place).join();
  const tile = tiles.get(key) ?? null;
  const isKnown = tiles.delete(key);
  if (!isKnown && !isWanted) return null;
  tiles.set(key, tile);
  if (tiles.size > MOST_TILES) tiles.delete(tiles.keys().next().value);
  if (isKnown) return tile;
  const arrive = async (response) => {
    tiles.set(key, await createImageBitmap(await response.blob()));
    repaintSoon();
  };
  ask("tile", place).then(arrive).catch((error) => say(error.message, true));
  return null;
}

/** `frame` is as frameOf gives it. `detail` is "overview", "known" tiles, or "all" tiles. */
function paintBackdrop(context, sample, frame, width, height, detail) {
  const { image } = sample;
  const zoom = frame.zoom / image.pixelsPerUnit;
  // Positions are in the full image's pixels, and tiles count from the overview's corner.
  const [left, top] = [frame.left + image.left * zoom, frame.top + image.top * zoom];
  const place = (bitmap, x, y, shrink) =>
    context.drawImage(bitmap, left + x * zoom, top + y * zoom, bitmap.width * shrink * zoom, bitmap.height * shrink * zoom);
  place(image.bitmap, 0, 0, image.shrink);
  const shrink = 2 ** Math.max(0, Math.floor(-Math.log2(zoom * devicePixelRatio)));
  if (!data.isServed || detail === "overview" || shrink >= image.shrink) return;
  const side = TILE * shrink;
  const inView = (start, length, size) => {
    const first = Math.max(0, Math.floor(-start / zoom / side));
    const end = Math.ceil(Math.min(size, (length - start) / zoom) / side);
    return Array.from({ length: Math.max(0, end - first) }, (_, i) => first + i);
  };
  for (const row of inView(top, height, image.height)) {
    for (const column of inView(left, width, image.width)) {
      const tile = tileOf({ sample: data.samples.indexOf(sample), shrink, column, row }, detail === "all");
      if (tile) place(tile, column * side, row * side, shrink);
    }
  }
}
