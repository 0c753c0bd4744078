// Draws the layers of the map. Each takes the canvas's context and the camera.

import { coordinate, roundStep } from "./format.js";
import { css } from "./palette.js";

const turn = 2 * Math.PI;
const litColour = "#ffd166";
const lineSteps = 65535;
const cellMargin = 8; // pixels

const within = (at, low, high) => Math.round(Math.min(Math.max(at, low), high));

function gridLines(camera) {
  const step = roundStep(camera.unit * 90);
  const [minX, minY, maxX, maxY] = camera.box();
  const between = (low, high) => {
    const first = Math.ceil(low / step);
    return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, i) => (first + i) * step);
  };
  return { step, xs: between(minX, maxX), ys: between(minY, maxY) };
}

export function drawGrid(context, camera) {
  const { xs, ys } = gridLines(camera);
  const shade = (at) => (at === 0 ? "#232c3d" : "#141a25");
  for (const x of xs) {
    context.fillStyle = shade(x);
    context.fillRect(Math.round(camera.screenX(x)), 0, 1, camera.height);
  }
  for (const y of ys) {
    context.fillStyle = shade(y);
    context.fillRect(0, Math.round(camera.screenY(y)), camera.width, 1);
  }
}

export function drawRulers(context, camera) {
  const { step, xs, ys } = gridLines(camera);
  const label = (at, place) => {
    const text = coordinate(at, step);
    const width = context.measureText(text).width + 8;
    const [x, y] = place(width);
    if (x < 0 || x + width > camera.width) return; // Cut off, it would read as another number.
    context.fillStyle = "#0b0e14e6";
    context.fillRect(x, y, width, 16);
    context.fillStyle = "#8b97af";
    context.fillText(text, x + 4, y + 12);
  };
  context.textAlign = "left";
  for (const x of xs) label(x, (width) => [camera.screenX(x) - width / 2, camera.height - 16]);
  for (const y of ys) {
    const py = camera.screenY(y);
    if (py > 55 && py < camera.height - 55) label(y, (width) => [camera.width - width, py - 8]);
  }
}

/** The outer cells have no end, so the lines stop at a frame around all positions. */
export function drawCells(context, camera, frame) {
  if (!frame.lines.length) return;
  const { x, y, width, height } = frame.rectangle(camera);
  const [minX, minY, maxX, maxY] = frame.bounds;
  const span = (a, b, limit) => [Math.min(a, b) - cellMargin, Math.max(a, b) + cellMargin].map((at) => within(at, -1, limit));
  const [left, right] = span(camera.screenX(minX), camera.screenX(maxX), camera.width);
  const [top, bottom] = span(camera.screenY(minY), camera.screenY(maxY), camera.height);
  const px = (i) => within(x + (frame.lines[i] / lineSteps) * width, left, right);
  const py = (i) => within(y + (frame.lines[i] / lineSteps) * height, top, bottom);
  context.fillStyle = context.strokeStyle = frame.density ? "#c8d8ff30" : "#7f9fd83d";
  context.lineWidth = 1;
  context.strokeRect(left + 0.5, top + 0.5, right - left, bottom - top);
  for (let i = 0; i < frame.lines.length; i += 4) {
    context.fillRect(px(i), py(i + 1), px(i + 2) - px(i) || 1, py(i + 3) - py(i + 1) || 1);
  }
}

/** The more dots there are, the smaller each is. */
export function dotRadius(camera, inView) {
  return Math.min(Math.max(0.125 * Math.sqrt((camera.width * camera.height) / (inView + 1)), 1.1), 5);
}

/** Draws the dots for which shown is true. In a crowd they are squares, which cost a fraction of a circle. */
export function drawDots(context, camera, frame, colours, radius, shown) {
  const styles = colours.map(css);
  let last = -1;
  frame.each(camera, radius, (i, x, y) => {
    if (!shown(frame.handles[i])) return;
    if (frame.codes[i] !== last) context.fillStyle = styles[frame.codes[i]];
    last = frame.codes[i];
    if (radius < 1.3) {
      context.fillRect(x - radius, y - radius, 2 * radius, 2 * radius);
    } else {
      context.beginPath();
      context.arc(x, y, radius, 0, turn);
      context.fill();
    }
  }, frame.shuffled);
}

/** Returns an image with a pixel for each bin: the colour of one of its entities, the brighter the more it holds. */
export function densityImage(frame, colours) {
  const { columns, rows, dots, weights, places, codes } = frame;
  const sample = weights.filter((_, i) => i % Math.ceil(dots / 500) === 0).sort();
  const full = Math.max(sample[Math.floor(sample.length * 0.98)], 2);
  const image = new ImageData(columns, rows);
  const pixels = image.data;
  for (let i = 0; i < dots; i++) {
    const at = 4 * (places[2 * i + 1] * columns + places[2 * i]);
    const share = weights[i] / full;
    const glare = Math.min(Math.max(share - 0.9, 0) * 0.5, 0.7);
    const colour = colours[codes[i]];
    for (let c = 0; c < 3; c++) pixels[at + c] = colour[c] + (255 - colour[c]) * glare;
    pixels[at + 3] = 45 + 190 * share;
  }
  const canvas = new OffscreenCanvas(columns, rows);
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas;
}

export function drawDensity(context, camera, frame, image) {
  const { x, y, width, height } = frame.rectangle(camera);
  context.save();
  context.transform(width / image.width, 0, 0, height / image.height, x, y);
  context.imageSmoothingEnabled = false;
  context.drawImage(image, 0, 0);
  context.restore();
}

function ring(context, x, y, radius, colour, lineWidth) {
  Object.assign(context, { strokeStyle: colour, lineWidth });
  context.beginPath();
  context.arc(x, y, radius, 0, turn);
  context.stroke();
}

/** Rings the places of a query's result, or dots them where rings would hide the map. */
export function drawLit(context, camera, places, radius) {
  const shown = places.filter(({ x, y }) => camera.shows(x, y));
  const crowded = shown.length > 500;
  context.fillStyle = litColour;
  for (const place of shown) {
    const [x, y] = [camera.screenX(place.x), camera.screenY(place.y)];
    if (crowded) context.fillRect(x - 1.25, y - 1.25, 2.5, 2.5);
    else ring(context, x, y, radius + 2.5, litColour, 1.25);
  }
}

export function drawHover(context, { x, y }, radius) {
  ring(context, x, y, radius + 4, "#ffffffaa", 1);
}

/** Draws an arrow between two places, cut short so that one far outside the view still has its direction. */
function drawArrow(context, camera, from, to, gap) {
  const angle = Math.atan2(-camera.up * (to.y - from.y), to.x - from.x);
  const length = Math.hypot(to.x - from.x, to.y - from.y) / camera.unit;
  if (length < 2 * gap + 4) return;
  context.save();
  context.translate(camera.screenX(from.x), camera.screenY(from.y));
  context.rotate(angle);
  const tip = Math.min(length - gap, 1e5);
  context.beginPath();
  context.moveTo(gap, 0);
  context.lineTo(tip, 0);
  context.moveTo(tip - 6, -3.5);
  context.lineTo(tip, 0);
  context.lineTo(tip - 6, 3.5);
  context.stroke();
  context.restore();
}

/** Draws the selected entity, with arrows to those that it refers to and from those that refer to it. */
export function drawSelection(context, camera, at, links, label, radius) {
  for (const { place, outgoing } of links) {
    Object.assign(context, { strokeStyle: outgoing ? "#ffffff" : "#ffffffa0", lineWidth: outgoing ? 1.5 : 1 });
    drawArrow(context, camera, outgoing ? at : place, outgoing ? place : at, radius + 4);
  }
  const [x, y] = [camera.screenX(at.x), camera.screenY(at.y)];
  ring(context, x, y, radius + 7, "#ffffff30", 6);
  ring(context, x, y, radius + 4.5, "#ffffff", 2);
  const width = context.measureText(label).width + 12;
  Object.assign(context, { fillStyle: "#eef2fa", textAlign: "center" });
  context.beginPath();
  context.roundRect(x - width / 2, y - radius - 31, width, 18, 5);
  context.fill();
  context.fillStyle = "#0b0e14";
  context.fillText(label, x, y - radius - 18);
}
