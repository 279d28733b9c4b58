import { get } from "../api.js";
import { h, update } from "../dom.js";
import { count, sentence } from "../format.js";
import { badge, card, empty, heading, notice, outsideLink, route, table, tile } from "../parts.js";
import { inDashboardWords } from "../wording.js";
import { skippedLines } from "./submit.js";
import { details, plan, repetition } from "./task-details.js";
import { bar, cancelButton, hasEnded, healthBadge, holdUp, moveButtons, pauseOrResume, retryButton, taskButtons, taskPath } from "./task-table.js";

// Grouping failures reads them all, so it waits this many times as long as it last took.
const FAILURES_REST = 20;
const MOST_CAUSES = 20; // that the server gives

function stages({ stages: list, health }) {
  if (!list.length) return empty("No stages yet", "They show once a worker has taken the task.");
  function stateOf({ state, crawled, unread }) {
    if (health?.failed && crawled > 0 && unread >= crawled) return "failed";
    return state === "running" && ["stuck", "waiting"].includes(health?.state) ? health.state : state;
  }
  return table([
    ["Stage", (stage) => stage.name || "pages"],
    ["State", (stage) => badge(stateOf(stage))],
    ["Progress", (stage) => bar(stage.crawled, stage.uncrawled), "wide"],
    ["Done", (stage) => count(stage.crawled), "number"],
    ["To go", (stage) => count(stage.uncrawled), "number"],
  ], list);
}

const tiles = (figures) => h("div.tiles", Object.entries(figures).map(([label, number]) => tile(label, count(number))));

const shellAdvice = ({ site }) => `Set “Use a browser” ${site ? "in the site's rules" : "on a new task"}`;

function healthNotices(task) {
  const [health, text] = [task.health, holdUp(task)];
  const worded = (one) => (one.kind === "shells" ? `${one.text}. ${shellAdvice(task)}.` : one.text);
  return [
    text && notice(health.state === "stuck" ? "bad" : "info", text),
    health?.warnings.map((one, index) => notice(health.failed && index === 0 ? "bad" : "warn", worded(one))),
    task.note && !health?.reason.includes(task.note) && notice("warn", task.note),
  ];
}

/** For shells that are too few for a warning. */
function shellNotices(task) {
  if (task.health?.warnings.some((one) => one.kind === "shells")) return [];
  return Object.entries(task.counts).filter(([name]) => name.startsWith("shells:")).map(([, pages]) =>
    notice("warn", `Empty shells, which scripts would fill: ${count(pages)}. ${shellAdvice(task)}.`));
}

/** Pause and Cancel hold for all rounds of a repeating task. A site is steered on its own page. */
function buttons(about) {
  const { task, repeats } = about;
  if (!repeats || task.site) return taskButtons(about);
  const isRound = task.id !== repeats.id;
  return [
    hasEnded(task) ? taskButtons(about) : about.can_move_up && moveButtons(task.id),
    pauseOrResume(repeats.id, repeats.paused || task.state === "paused"),
    isRound && !hasEnded(task) && cancelButton(task.id),
    cancelButton(repeats.id, "Cancel for good"),
  ];
}

const leftOut = ({ left_out: rules = [] }) => rules.length > 0 && card("Links left out", null, table([
  ["Why", (one) => sentence(one.reason), "wide"],
  ["Links", (one) => `${one.exact ? "" : "up to "}${count(one.count)}`, "number"],
], rules));

function otherCauses({ groups, failed }) {
  const others = failed - groups.reduce((sum, group) => sum + group.count, 0);
  return groups.length === MOST_CAUSES && others > 0 && h("small", `And ${count(others)} more, for other causes.`);
}

const causes = (failures, href) => failures.groups.length > 0 && card("Why pages failed", h("a", { href }, "All failed pages"), table([
  ["Error", (group) => inDashboardWords(group.error), "name"],
  ["Such as", (group) => outsideLink(group.example_url), "wide"],
  ["Pages", (group) => count(group.count), "number"],
], failures.groups), otherCauses(failures));

export async function taskView(root, id) {
  const path = taskPath(id);
  await get(path);
  const live = h("div.stack.live");
  root.append(live);
  let failures = { groups: [], counted: "", due: 0 };
  let watch;

  return async () => {
    const about = await get(`${path}/details`);
    const { task, repeats } = about;
    const counted = task.failed ? `${task.id} ${task.failed}` : "";
    if (counted !== failures.counted && Date.now() >= failures.due) {
      const began = Date.now();
      const groups = await get(`${path}/failures`);
      failures = { groups, counted, failed: task.failed, due: Date.now() + FAILURES_REST * (Date.now() - began) };
    }
    // A watch is stored with its first look, so it may appear late.
    if (!watch) [watch] = await get("watches", { task: id }).catch(() => []);
    const results = (kind) => route("results", "", { task: id, kind });
    const figures = { Fetched: task.fetched, Failed: task.failed, Skipped: task.skipped, "To go": task.to_go, Items: task.items };
    const changes = Object.fromEntries(["New", "Changed", "Gone"].map((label) => [label, task.counts[label.toLowerCase()] ?? 0]));
    update(live,
      heading([task.id, " ", healthBadge(task)],
        buttons(about),
        about.was_retry_cancelled && retryButton(task.id),
        watch && h("a.button", { href: route("changes", watch.name, { look: task.id }) }, "See changes"),
        h("a.button.primary", { href: results(task.items ? "items" : "pages") }, "See results")),
      repeats && h("small", `${repeats.id} repeats ${repetition(repeats)}.`),
      skippedLines(id),
      healthNotices(task),
      shellNotices(task),
      tiles(figures),
      watch && task.finished_at && tiles(changes),
      h("div.columns.uneven",
        h("div.stack",
          card("Stages", null, stages(task)),
          causes(failures, results("failed")),
          !task.site && card("What it crawls", null, plan(about)),
          leftOut(task)),
        card("Details", null, details(about, watch))));
  };
}
