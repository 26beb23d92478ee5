// The lines between units: colour for a weight's sign, width for its size.
import { $ } from "./dom.js";
import { brief } from "./format.js";
import { inspect, inspected, sourceName, unitId, unitName } from "./inspector.js";
import { INK, blank, signColour } from "./paint.js";
import { isPlaying } from "./player.js";
import { latest, on, repaint } from "./server.js";

const REACH = 9;
const FINEST_PIXELS = 0.3;
const canvas = $("links");
let links;
let pointedAt;
let paintedWith;

export function forgetLinks() {
  links = pointedAt = paintedWith = undefined;
  repaint();
}

function port(id, side) {
  const [tile, origin] = [$(id).querySelector("canvas"), canvas].map((node) => node.getBoundingClientRect());
  return [tile[side] - origin.left, tile.top + tile.height / 2 - origin.top];
}

function curve([x0, y0], [x1, y1]) {
  const path = new Path2D();
  path.moveTo(x0, y0);
  path.bezierCurveTo((x0 + x1) / 2, y0, (x0 + x1) / 2, y1, x1, y1);
  return path;
}

/** [position among the layer's inputs, where its line starts] */
function sourcesOf(layer, layers) {
  if (layer > 0) return layers[layer - 1].biases.map((_, unit) => [unit, port(unitId(layer - 1, unit), "right")]);
  return latest.scene.inputs.flatMap(({ key, feeds }) => feeds.map((at) => [at, port(`input-${key}`, "right")]));
}

function layOut(layers) {
  return layers.flatMap(({ biases }, layer) => {
    const sources = sourcesOf(layer, layers);
    return biases.flatMap((_, unit) => {
      const end = port(unitId(layer, unit), "left");
      return sources.map(([source, start]) => ({ layer, unit, source, start, end, path: curve(start, end) }));
    });
  });
}

const weightOf = ({ layer, unit, source }) => latest.frame.layers[layer].weights[unit][source];

/** From -1 to 1. */
const signedSize = (weight) => weight / (Math.abs(weight) + 2);

on("paint", ({ layers }) => {
  links ??= layOut(layers);
  const chosen = inspected();
  const widest = links.length > 150 ? 3 : 6;
  const isOneUnit = layers.length === 1 && layers[0].biases.length === 1;
  // Curves are the dearest thing on the page, so in play they wait for a change that can be seen.
  const looksTheSame = (link) => widest * Math.abs(signedSize(weightOf(link)) - link.painted) < FINEST_PIXELS;
  const sameMarks = paintedWith && paintedWith.chosen === chosen && paintedWith.pointedAt === pointedAt;
  if (isPlaying() && !isOneUnit && sameMarks && links.every(looksTheSame)) return;
  paintedWith = { chosen, pointedAt };
  const { context } = blank(canvas);
  for (const link of links) {
    link.painted = signedSize(weightOf(link));
    const size = Math.abs(link.painted);
    const aside = chosen && (chosen.layer !== link.layer || chosen.unit !== link.unit);
    context.globalAlpha = link === pointedAt ? 1 : aside ? 0.12 : 0.35 + 0.6 * size;
    context.lineWidth = 0.8 + widest * size + 2 * (link === pointedAt);
    context.strokeStyle = size ? signColour(link.painted) : "#888";
    context.stroke(link.path);
  }
  if (isOneUnit) paintWeights(context, layers[0]);
});

/** A single unit has room for its numbers. */
function paintWeights(context, { biases }) {
  Object.assign(context, { globalAlpha: 1, fillStyle: INK, font: "600 12px system-ui, sans-serif" });
  Object.assign(context, { strokeStyle: "#fff", lineWidth: 4 });
  const write = (...label) => {
    context.strokeText(...label);
    context.fillText(...label);
  };
  const isAlone = (link) => links.every((other) => other === link || other.start[1] !== link.start[1]);
  for (const link of links.filter(isAlone)) {
    write(brief(weightOf(link)), link.start[0] + 10, link.start[1] - 6);
  }
  context.textAlign = "right";
  if (links.length) write(`bias ${brief(biases[0])}`, links[0].end[0] + 40, links[0].end[1] + 38);
}

function linkAt({ offsetX, offsetY }) {
  const context = canvas.getContext("2d");
  const within = (width) => {
    context.lineWidth = width;
    const [x, y] = [offsetX * devicePixelRatio, offsetY * devicePixelRatio];
    return links?.findLast(({ path }) => context.isPointInStroke(path, x, y));
  };
  return latest.frame && (within(REACH / 3) ?? within(REACH));
}

function pointAt(link) {
  if (link === pointedAt) return;
  pointedAt = link;
  canvas.style.cursor = link ? "pointer" : "";
  canvas.title = link
    ? `${sourceName(link.layer, link.source)} → ${unitName(link.layer, link.unit)}: ${brief(weightOf(link))}`
    : "";
  repaint();
}

canvas.onpointermove = (event) => pointAt(linkAt(event));
canvas.onpointerleave = () => pointAt(undefined);
canvas.onclick = (event) => {
  const link = linkAt(event);
  if (link) inspect(link.layer, link.unit, link.source);
};
new ResizeObserver(forgetLinks).observe(canvas);
