// Canvases, colours, heat maps and markers.
import { latest, on } from "./server.js";

export const INK = "#1f2328";
export const MUTED = "#59636e";
export const FAINT = "#d5dbe2";
const MARKERS = ["circle", "square", "triangle"];

let channels = [];

on("catalogue", ({ colours }) => {
  channels = colours.map((hex) => [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16)));
  document.documentElement.style.setProperty("--negative", colours[0]);
  document.documentElement.style.setProperty("--positive", colours[1]);
});

export const classColour = (code) => latest.catalogue.colours[code % channels.length];
export const classMarker = (code) => MARKERS[Math.floor(code / channels.length)];
export const signColour = (number) => classColour(number > 0 ? 1 : 0);

/** Red, green and blue, from white at a share of 0 to the class's colour at 1. */
const tint = (code, share) => channels[code % channels.length].map((full) => Math.round(255 - (255 - full) * share));
const shadeColour = (shade) => `rgb(${tint(Number(shade > 0), Math.abs(shade))})`;

/** A cleared context that draws in CSS pixels, sharply. */
export function blank(canvas, width = canvas.clientWidth, height = canvas.clientHeight) {
  const [across, down] = [width, height].map((size) => Math.round(size * devicePixelRatio));
  if (canvas.width !== across || canvas.height !== down) [canvas.width, canvas.height] = [across, down];
  const context = canvas.getContext("2d");
  context.reset();
  context.scale(devicePixelRatio, devicePixelRatio);
  context.lineJoin = "round";
  context.font = "11px system-ui, sans-serif";
  return { context, width, height };
}

const SIGNED = 255;
const palettes = new Map();
const images = new Map();

/** Pixels by class and level, at 256 × class + level. Under the class SIGNED, a level's sign picks the colour. */
function paletteFor(opacity, flat) {
  const key = `${opacity} ${flat}`;
  if (!palettes.has(key)) {
    const bytes = new Uint8ClampedArray(4 * 256 * 256).fill(255);
    for (const code of [...Array(channels.length * MARKERS.length).keys(), SIGNED]) {
      for (let level = -127; level <= 127; level++) {
        const colour = code === SIGNED ? Number(level > 0) : code;
        bytes.set(tint(colour, opacity * (flat ? 1 : Math.abs(level) / 127)), 4 * (256 * code + (level & 255)));
      }
    }
    palettes.set(key, new Uint32Array(bytes.buffer));
  }
  return palettes.get(key);
}

/** One pixel for each value. The browser smooths the map as it scales it up. */
export function paintMap(canvas, map, { opacity = 1, flat = false } = {}) {
  const [levels, classes] = [atob(map.levels), map.classes && atob(map.classes)];
  const size = Math.sqrt(levels.length);
  if (canvas.width !== size) canvas.width = canvas.height = size;
  if (!images.has(size)) images.set(size, new ImageData(size, size));
  const [image, palette] = [images.get(size), paletteFor(opacity, flat)];
  const pixels = new Uint32Array(image.data.buffer);
  for (let i = 0; i < pixels.length; i++) {
    pixels[i] = palette[256 * (classes ? classes.charCodeAt(i) : SIGNED) + levels.charCodeAt(i)];
  }
  canvas.getContext("2d").putImageData(image, 0, 0);
}

function traceMarker(context, marker, x, y, radius) {
  context.beginPath();
  if (marker === "circle") context.arc(x, y, radius, 0, 2 * Math.PI);
  else if (marker === "square") context.rect(x - radius, y - radius, 2 * radius, 2 * radius);
  else for (const [dx, dy] of [[0, -1.3], [1.2, 1], [-1.2, 1]]) context.lineTo(x + dx * radius, y + dy * radius);
  context.closePath();
}

/** `outline(i)` gives a point's edge colour: "" for none, or null to leave the point out. */
export function paintPoints({ context, width, height }, { task, points }, radius, outline) {
  const classes = task === "classification";
  points.value.forEach((value, i) => {
    const edge = outline(i);
    if (edge === null) return;
    const marker = classes ? classMarker(value) : "circle";
    traceMarker(context, marker, points.x[i] * width, (1 - points.y[i]) * height, radius);
    context.fillStyle = classes ? classColour(value) : shadeColour(value);
    context.fill();
    context.strokeStyle = edge;
    if (edge) context.stroke();
  });
}
