import { get } from "../api.js";
import { h, update } from "../dom.js";
import { count, relative } from "../format.js";
import { empty, heading, notice, route, table } from "../parts.js";
import { newTaskButton, taskLink } from "./task-table.js";

const lastLook = ({ last_look: task, looked_at: at }) =>
  task ? [relative(at), h("small", taskLink(task))] : "The first is under way";

export function watchesView(root) {
  const live = h("div.card.live");
  root.append(heading("Changes"), live);
  async function show() {
    const watches = await get("watches");
    update(live, watches.length
      ? table([
        ["Watch", ({ name, warning }) => [h("a", { href: route("changes", name) }, name), warning && notice("warn", warning)], "name"],
        ["Last look", lastLook, "wide"],
        ["Looks", (watch) => count(watch.looks), "number"],
        ["Changes", (watch) => count(watch.cursor), "number"],
      ], watches, (watch) => watch.name)
      : empty("No watches yet", "Give a task a watch, and each run of it shows here what is new, changed or gone.", newTaskButton()));
  }
  return show().then(() => show);
}
