// Refused input, a lost server, and what a run has to say about itself.
import { $, setText } from "./dom.js";
import { latest, on, set } from "./server.js";

function showProblem(text) {
  $("problem").hidden = !text;
  setText("problem-text", text);
}

on("error", ({ text }) => showProblem(text));
on("scene", () => showProblem(""));
$("dismiss").onclick = () => showProblem("");

on("closed", (reason) => {
  document.body.classList.add("offline");
  showProblem(reason || "The server has stopped. Start it again and reload: the address holds your settings.");
});

on("paint", ({ notice }) => {
  document.body.classList.remove("loading");
  $("notice").hidden = !notice;
  if (!notice) return;
  $("notice").className = `banner ${notice.kind}`;
  setText("notice-title", `${notice.title}.`);
  setText("notice-text", notice.text);
  setText("remedy", notice.remedy_label);
  $("remedy").hidden = !notice.remedy_label;
});

$("remedy").onclick = () => {
  set(latest.frame.notice.remedy, true);
  $("play").focus();
};
