// A run in numbers: its steps, losses and scores, and the perceptron's latest updates.
import { $, html, rebuild, setText } from "./dom.js";
import { percent, steady, whole } from "./format.js";
import { latest, on } from "./server.js";

const UPDATE_COLUMNS = ["update", "row", "x", "z", "move", "weights", "bias"];

on("scene", ({ stepName, lossName, labels, rows }) => {
  setText("step-name", stepName);
  setText("loss-name", lossName);
  setText("score-name", labels.length ? "accuracy" : "R²");
  $("test-row").hidden = !rows.test;
});

on("paint", ({ steps, readings, updates }) => {
  setText("steps", whole(steps));
  readings.forEach(({ loss, score }, i) => {
    const part = ["train", "test"][i];
    setText(`${part}-loss`, steady(loss));
    setText(`${part}-score`, latest.scene.labels.length ? percent(score) : steady(score));
  });
  if (!updates) return;
  const row = (update) => html("tr", {}, UPDATE_COLUMNS.map((key) => html("td", {}, update[key])));
  rebuild($("update-rows"), updates.map(row));
});
