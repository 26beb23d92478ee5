// A network of step units, each shown as its inequality and lit where it fires.
import { svg } from "./dom.js";
import { minus } from "./format.js";

const WIDTH = 460;
const BOX_HEIGHT = 26;
const INPUTS = { x: 28, width: 52 };
const UNITS = { x: 225, width: 200 };
const OUTPUT = { x: 432, width: 52 };

function box({ x, y, width }, label, fires) {
  const shape = svg("rect", { x: x - width / 2, y: y - BOX_HEIGHT / 2, width, height: BOX_HEIGHT, rx: 7 });
  return svg("g", { class: fires ? "fires" : "" }, shape, svg("text", { x, y }, label));
}

function link(from, to, weight) {
  if (weight === "0") return null;
  const [x0, x1] = [from.x + from.width / 2, to.x - to.width / 2];
  const d = `M${x0} ${from.y}C${(x0 + x1) / 2} ${from.y} ${(x0 + x1) / 2} ${to.y} ${x1} ${to.y}`;
  return svg("path", { d, class: weight.startsWith("-") ? "negative" : "positive", "stroke-width": 1.6 });
}

/** `fires` holds each layer's outputs on `row`. With one layer, its unit stands in the middle. */
export function exactNetwork({ title, layers, rules, output }, names, row, fires) {
  const [first, second] = layers;
  const height = Math.max(first.biases.length * 32, names.length * 48, 150);
  const spread = (column, count) =>
    Array.from({ length: count }, (_, i) => ({ ...column, y: ((i + 0.5) * height) / count }));
  const [inputs, units, [last]] = [spread(INPUTS, names.length), spread(UNITS, rules.length), spread(OUTPUT, 1)];
  const weights = second?.weights[0] ?? ["1"];
  const weightLabel = ({ x, y, width }, unit) =>
    svg("text", { x: x + width / 2 + 14, y, class: "weight" }, minus(weights[unit]));
  const answer = fires.at(-1)[0];
  return svg(
    "svg",
    { class: "exact", viewBox: `0 0 ${WIDTH} ${height + 30}`, role: "img", "aria-label": `${title}: ${rules.join("; ")}` },
    units.map((to, unit) => inputs.map((from, input) => link(from, to, first.weights[unit][input]))),
    units.map((from, unit) => link(from, last, weights[unit])),
    second && units.map(weightLabel),
    inputs.map((place, i) => box(place, `${names[i]} = ${row[i]}`, row[i])),
    units.map((place, unit) => box(place, rules[unit].replaceAll("-", "−"), fires[0][unit])),
    box(last, `y = ${answer}`, answer),
    svg("text", { x: WIDTH / 2, y: height + 18 }, output),
  );
}
