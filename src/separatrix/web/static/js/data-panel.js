// Choosing the data: the gallery, the tables, and a user's own file.
import { $, html, offer, setText } from "./dom.js";
import { counted, whole } from "./format.js";
import { blank, paintPoints } from "./paint.js";
import { announce, latest, on, send, set } from "./server.js";

const THUMBNAIL_SIZE = 56;
const slider = (name) => document.querySelector(`[name=${name}]`);

function thumbnail(name, shape) {
  const canvas = html("canvas");
  const isGate = shape.points.x.length === 4;
  paintPoints(blank(canvas, THUMBNAIL_SIZE, THUMBNAIL_SIZE), shape, isGate ? 5 : 1.5, () => "");
  const attributes = { title: name, "aria-label": name, "data-data": name, onclick: () => set({ data: name }) };
  return html("button", attributes, canvas, isGate && html("span", {}, name));
}

on("catalogue", ({ shapes }) => {
  for (const [name, shape] of Object.entries(shapes)) $(shape.task).append(thumbnail(name, shape));
});

on("settings", ({ values, upload }) => {
  for (const button of document.querySelectorAll("[data-data]")) {
    button.setAttribute("aria-pressed", button.dataset.data === values.data);
  }
  const { given, tables } = latest.catalogue;
  const choices = [
    given && ["given", given],
    upload && ["upload", upload.name],
    ...tables.map((name) => [name, name]),
    ["table", "your truth table"],
  ].filter(Boolean);
  const listed = choices.some(([value]) => value === values.data);
  offer($("tables"), listed ? choices : [["", "choose…"], ...choices], listed ? values.data : "");
  $("upload-fields").hidden = !upload;
  if (upload) {
    const columns = upload.columns.map((name) => [name, name]);
    offer($("target"), [["", "inferred"], ...columns], values.target);
    $("task").value = values.task;
  }
});

on("scene", ({ name, rows, read, points, canHoldOut, takesNoise }) => {
  const { noise, test } = latest.settings.values;
  slider("noise").disabled = !takesNoise;
  slider("test").disabled = $("shuffle").disabled = !canHoldOut;
  setText("noise-value", takesNoise ? `${noise}%` : "–");
  setText("test-value", canHoldOut ? `${test}%` : "–");
  const heldOut = rows.test ? `${whole(rows.test)} held out` : "none held out";
  const sentences = [
    `${name}: ${counted(rows.train, "training row")}, ${heldOut}.`,
    points.x.length < rows.train + rows.test && `${whole(points.x.length)} are drawn.`,
    read.length && `Read: ${read.join("; ")}.`,
  ];
  setText("data-summary", sentences.filter(Boolean).join(" "));
});

function upload(file) {
  const limit = latest.catalogue.limits.uploadBytes;
  if (file.size > limit) {
    const text = `${file.name} has ${whole(file.size)} bytes, and the limit is ${whole(limit)}.`;
    announce("error", { text: `${text} Name a larger file on the command line.` });
    return;
  }
  const reader = new FileReader();
  reader.onload = () => send({ do: "upload", name: file.name, content: reader.result.split(",")[1] ?? "" });
  reader.onerror = () => announce("error", { text: `${file.name} could not be read.` });
  reader.readAsDataURL(file);
}

$("tables").onchange = () => set({ data: $("tables").value });
$("target").onchange = $("task").onchange = () =>
  set({ data: "upload", target: $("target").value, task: $("task").value });
$("shuffle").onclick = () => set({ shuffle: latest.settings.values.shuffle + 1 });
$("choose-file").onclick = () => $("file").click();
$("file").onchange = () => {
  upload($("file").files[0]);
  $("file").value = "";
};
addEventListener("dragover", (event) => event.preventDefault());
addEventListener("drop", (event) => {
  event.preventDefault();
  if (event.dataTransfer.files.length) upload(event.dataTransfer.files[0]);
});
