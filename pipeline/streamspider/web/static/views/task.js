import { get } from "../api.js";
import { h, update } from "../dom.js";
import { count, moment } from "../format.js";
import { badge, card, empty, facts, heading, notice, outsideLink, route, table, tile } from "../parts.js";
import { bar, taskButtons } from "./task-table.js";

// Grouping failures reads them all, so it waits this many times as long as it last took.
const FAILURES_REST = 20;

function stages(task) {
  if (!task.stages.length) return empty("No stages yet", "They show once a worker has taken the task.");
  return table([
    ["Stage", (stage) => stage.name || "pages"],
    ["State", (stage) => badge(stage.state)],
    ["Progress", (stage) => bar(stage.crawled, stage.uncrawled), "wide"],
    ["Done", (stage) => count(stage.crawled), "number"],
    ["To go", (stage) => count(stage.uncrawled), "number"],
  ], task.stages);
}

const details = (task, watch) => facts([
  ["Spider", task.spider],
  ["Queue", task.queue ?? "none"],
  ["Site", task.site && h("a", { href: route("sites", task.site) }, task.site)],
  ["Watch", watch && h("a", { href: route("changes", watch.name) }, watch.name)],
  ["Submitted", moment(task.submitted_at)],
  ["Started", moment(task.started_at)],
  ["Ended", moment(task.finished_at)],
]);

const tiles = (figures) => h("div.tiles", Object.entries(figures).map(([label, number]) => tile(label, count(number))));

const WARNING = "warning:";
const warnings = ({ counts }) =>
  Object.entries(counts).filter(([name]) => name.startsWith(WARNING))
    .map(([name, times]) => notice("warn", `${count(times)} x ${name.slice(WARNING.length)}`));

const shellNotices = ({ counts, site }) => Object.entries(counts).filter(([name]) => name.startsWith("shells:")).map(([, pages]) =>
  notice("warn", `Empty shells, which scripts would fill: ${count(pages)}. Set “Use a browser” ${site ? "in the site's rules" : "on a new task"} (--render auto).`));

export async function taskView(root, id) {
  const path = `tasks/${encodeURIComponent(id)}`;
  await get(path);
  const live = h("div.stack.live");
  root.append(live);
  let failures = { groups: [], counted: 0, due: 0 };
  let watch;

  return async (status) => {
    const task = await get(path);
    if (task.failed !== failures.counted && Date.now() >= failures.due) {
      const began = Date.now();
      const groups = await get(`${path}/failures`);
      failures = { groups, counted: task.failed, due: Date.now() + FAILURES_REST * (Date.now() - began) };
    }
    // A watch is stored with its first look, so it may appear late.
    if (!watch) [watch] = await get("watches", { task: id }).catch(() => []);
    const results = (kind) => route("results", "", { task: id, kind });
    const figures = { Fetched: task.fetched, Failed: task.failed, Skipped: task.skipped, "To go": task.pending, Items: task.items };
    const changes = Object.fromEntries(["New", "Changed", "Gone"].map((label) => [label, task.counts[label.toLowerCase()] ?? 0]));
    update(live,
      heading([task.id, " ", badge(task.state)],
        taskButtons(task, status),
        watch && h("a.button", { href: route("changes", watch.name, { look: task.id }) }, "See changes"),
        h("a.button.primary", { href: results(task.items ? "items" : "pages") }, "See results")),
      task.note && notice("warn", task.note),
      shellNotices(task),
      warnings(task),
      tiles(figures),
      watch && task.finished_at && tiles(changes),
      h("div.columns.uneven", card("Stages", null, stages(task)), card("Details", null, details(task, watch))),
      failures.groups.length > 0 && card("Why pages failed", h("a", { href: results("failed") }, "All failed pages"), table([
        ["Error", (group) => group.error],
        ["Such as", (group) => outsideLink(group.example_url), "wide"],
        ["Pages", (group) => count(group.count), "number"],
      ], failures.groups)));
  };
}
