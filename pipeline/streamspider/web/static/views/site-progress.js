// What goes on for a site beside its rounds: its archive, and reading its stored articles again.

import { get, post } from "../api.js";
import { h, update } from "../dom.js";
import { count, plural, sentence } from "../format.js";
import { action, route } from "../parts.js";

const TONES = { running: "info", done: "good", failed: "bad" };

export function archiveLine({ archive }) {
  return archive && h("small",
    h("a", { href: route("tasks", archive.id) }, archive.state === "paused" ? "Older articles, paused" : "Fetching older articles"),
    `: ${count(archive.items)} found, ${plural(archive.pending, "page")} to go`);
}

export function rereading(name) {
  const path = `sites/${encodeURIComponent(name)}/reread`;
  const element = h("div.stack", { role: "status" });
  let isOffered = false;
  let progress; // undefined until it is asked for, null if there is none

  async function start() {
    progress = await post(path);
    isOffered = false;
    draw();
    return "The stored articles are being read again. Nothing is fetched.";
  }
  const button = () => action("Read stored articles again", start);
  function draw() {
    if (isOffered) {
      update(element, h("div.notice.warn.row.spread", "The articles that are already stored still have their old values.", button()));
    } else {
      update(element, progress && h(`div.notice.${TONES[progress.state]}`, sentence(progress.summary),
        progress.state === "running" && h("progress", { value: progress.read, max: progress.total, "aria-label": "Articles read again" })));
    }
  }
  function offer() {
    isOffered = true;
    draw();
    element.querySelector("button").focus();
  }
  async function follow() {
    if (progress !== undefined && progress?.state !== "running") return;
    progress = await get(path);
    draw();
  }
  return { element, button: button(), offer, follow };
}
