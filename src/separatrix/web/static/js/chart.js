// The frame of a small chart: its grid lines and labels.
import { FAINT, MUTED, blank } from "./paint.js";

const MARGIN = { left: 46, right: 14, top: 8, bottom: 30 };

/** Each axis is {low, high, ticks, label(value)}. Returns the context, and data-to-pixel scales. */
export function chart(canvas, across, up, title) {
  const { context, width, height } = blank(canvas);
  const scale = ({ low, high }, from, to) => (value) => from + ((value - low) / (high - low)) * (to - from);
  const x = scale(across, MARGIN.left, width - MARGIN.right);
  const y = scale(up, height - MARGIN.bottom, MARGIN.top);
  context.textBaseline = "middle";
  context.textAlign = "right";
  for (const value of up.ticks) {
    context.fillStyle = FAINT;
    context.fillRect(MARGIN.left, Math.round(y(value)), width - MARGIN.left - MARGIN.right, 1);
    context.fillStyle = MUTED;
    context.fillText(up.label(value), MARGIN.left - 5, y(value));
  }
  context.textAlign = "center";
  for (const value of across.ticks) context.fillText(across.label(value), x(value), height - MARGIN.bottom + 10);
  context.fillText(title, x((across.low + across.high) / 2), height - 7);
  return { context, x, y };
}
