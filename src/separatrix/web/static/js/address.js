// The settings live in the address, after the #.
import { on, send } from "./server.js";

const open = () => send({ do: "open", query: location.hash.slice(1) });

on("catalogue", open);
addEventListener("hashchange", open);
on("settings", ({ query }) => {
  if (query !== location.hash.slice(1)) history.replaceState(null, "", query ? `#${query}` : "/");
});
