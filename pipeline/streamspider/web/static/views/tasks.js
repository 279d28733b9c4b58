import { get } from "../api.js";
import { h, update } from "../dom.js";
import { count, plural, relative } from "../format.js";
import { badge, card, empty, heading, route, table } from "../parts.js";
import { cancelButton, hasEnded, newTaskButton, noTasks, pauseOrResume, taskLink, taskTable, unfinished } from "./task-table.js";

const MOST_ROWS = 200;
const PER_PAGE = 20;

function repeating(schedules) {
  return schedules.length > 0 && card("Repeating", null, table([
    ["Task", (one) => taskLink(one.id), "name"],
    ["State", (one) => badge(one.paused ? "paused" : "active")],
    ["Every", (one) => one.every, "short"],
    ["Next round", (one) => !one.paused && relative(one.next_round_at), "short"],
    ["", (one) => h("div.row", pauseOrResume(one.id, one.paused), cancelButton(one.id)), "actions"],
  ], schedules.slice(0, MOST_ROWS), (one) => one.id));
}

function underWay(tasks, status) {
  const queues = Object.entries(status.queues).filter(([, ids]) => ids.length);
  return card("Under way",
    h("small", queues.map(([name, ids]) => `${name} queue: ${plural(ids.length, "task")}`).join(" · ")),
    tasks.length ? taskTable(tasks.slice(0, MOST_ROWS), status) : empty("No task is running or waiting"),
    tasks.length > MOST_ROWS && h("small", `And ${count(tasks.length - MOST_ROWS)} more. Filter by name to find one.`));
}

function finished(tasks, status, before) {
  return (before || tasks.length > 0) && card("Finished", null,
    tasks.length ? taskTable(tasks, status) : empty("There are no older tasks"),
    h("div.row",
      before && h("a.button", { href: route("tasks") }, "Newest"),
      tasks.length >= PER_PAGE && h("a.button", { href: route("tasks", "", { before: tasks.at(-1).id }) }, "Older")));
}

export async function tasksView(root, _, query) {
  const before = query.get("before");
  const older = before && (await get("tasks", { before, limit: PER_PAGE }));
  const filter = h("input", { type: "search", placeholder: "Filter by name", "aria-label": "Filter by name", hidden: !!before });
  const live = h("div.stack.live");
  root.append(heading("Tasks", filter, newTaskButton()), live);

  function draw(status) {
    filter.oninput = () => draw(status);
    const matching = (list) => list.filter((one) => one.id.toLowerCase().includes(filter.value.trim().toLowerCase()));
    if (before) update(live, finished(older, status, before));
    else if (!status.tasks.length && !status.schedules.length) update(live, h("div.card", noTasks()));
    else {
      update(live,
        underWay(matching(unfinished(status)), status),
        repeating(matching(status.schedules)),
        finished(matching(status.tasks.filter(hasEnded).reverse()), status));
    }
  }
  return draw;
}
