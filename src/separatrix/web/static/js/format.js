// Numbers and names, as people read them.

export const whole = new Intl.NumberFormat("en-US").format;
export const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;
export const minus = (text) => text.replace(/^-/, "−");
export const percent = (share) => `${(100 * share).toFixed(1)}%`;

const isExtreme = (number) => number !== 0 && (Math.abs(number) >= 1e6 || Math.abs(number) < 1e-4);

export function brief(number, digits = 3) {
  const rounded = Number(number.toPrecision(digits));
  const [plain, power] = [String(rounded), rounded.toExponential()].map((text) => text.replace("+", ""));
  return minus(isExtreme(rounded) && power.length <= plain.length ? power : plain);
}

/** A fixed width, so that a changing number does not jitter. */
export const steady = (number) => (Math.abs(number) >= 1000 ? brief(number) : minus(number.toFixed(3)));

export const formula = (name) => name.replace(/\^2$/, "²").replace("pi*", "π").replace("*", "·");

/** About `count` round numbers between low and high. */
export function roundNumbers(low, high, count) {
  const rough = (high - low) / count;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, i) => (first + i) * step);
}
