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

/** From the negative colour at -1, through white, to the positive one at 1. */
function shadeColour(shade) {
  const mixed = channels[shade > 0 ? 1 : 0].map((full) => 255 - (255 - full) * Math.abs(shade));
  return `rgb(${mixed.map(Math.round)})`;
}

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

/** One pixel for each value. The browser smooths the map as it scales it up. */
export function paintMap(canvas, map, { opacity = 1, flat = false } = {}) {
  const size = map?.size ?? 1;
  if (canvas.width !== size) canvas.width = canvas.height = size;
  const image = new ImageData(size, size);
  const [colours, strengths] = map ? [atob(map.colours), atob(map.strengths)] : ["", ""];
  const pixels = image.data;
  for (let i = 0; i < colours.length; i++) {
    const colour = channels[colours.charCodeAt(i) % channels.length];
    const share = opacity * (flat ? 1 : strengths.charCodeAt(i) / 255);
    for (let c = 0; c < 3; c++) pixels[4 * i + c] = 255 - (255 - colour[c]) * share;
    pixels[4 * i + 3] = 255;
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
