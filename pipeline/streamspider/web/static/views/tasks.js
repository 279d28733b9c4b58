import { get } from "../api.js";
import { h, update } from "../dom.js";
import { count, plural, relative } from "../format.js";
import { andMore, badge, card, empty, heading, refresh, route, table } from "../parts.js";
import { cancelButton, healthBadge, newTaskButton, noTasks, pauseOrResume, taskLink, taskTable } from "./task-table.js";

const UNFINISHED_PER_PAGE = 50;
const FINISHED_PER_PAGE = 20;
const MOST_REPEATING = 200;
const TYPING_MS = 200;

function repeating(schedules, rounds) {
  const lastRound = (task) => task && h("a", { href: route("tasks", task.id) }, healthBadge(task));
  return schedules.length > 0 && card("Repeating", null, table([
    ["Task", (one) => taskLink(one.id), "name"],
    ["State", (one) => badge(one.paused ? "paused" : "active", one.paused ? "warn" : "info")],
    ["Last round", (one) => lastRound(rounds.find((task) => task.id === one.last_round)), "short"],
    ["Every", (one) => one.every, "short"],
    ["Next round", (one) => !one.paused && relative(one.next_round_at), "short"],
    ["", (one) => h("div.row", pauseOrResume(one.id, one.paused), cancelButton(one.id)), "actions"],
  ], schedules.slice(0, MOST_REPEATING), (one) => one.id), andMore(schedules.length - MOST_REPEATING));
}

const turn = (label, place) => h("a.button", { href: route("tasks", "", place) }, label);

function underWay({ unfinished, more_unfinished: more, queues }, { name, offset }) {
  const sizes = Object.entries(queues).filter(([, size]) => size).map(([queue, size]) => `${queue} queue: ${plural(size, "task")}`);
  return card("Under way", h("small", sizes.join(" · ")),
    unfinished.length ? taskTable(unfinished) : empty(offset ? "There are no further tasks" : `No task ${name ? "of such a name " : ""}is running or waiting`),
    (offset > 0 || more > 0) && h("div.row",
      offset > 0 && turn("Previous", { name, offset: Math.max(offset - UNFINISHED_PER_PAGE, 0) || null }),
      more > 0 && turn("Next", { name, offset: offset + UNFINISHED_PER_PAGE }),
      offset > 0 && h("small", `From number ${count(offset + 1)}.`),
      andMore(more)));
}

function ended({ finished, more_finished: more }, { name, before }) {
  return (before || name || finished.length > 0) && card("Finished", null,
    finished.length ? taskTable(finished) : empty(before ? "There are no older tasks" : "No finished task has such a name"),
    (before || more > 0) && h("div.row",
      before && turn("Newest", { name }),
      more > 0 && finished.length > 0 && turn("Older", { name, before: finished.at(-1).task.id }),
      andMore(more)));
}

export function tasksView(root, _, query) {
  let place = { name: query.get("name") ?? "", before: query.get("before"), offset: Math.max(parseInt(query.get("offset"), 10) || 0, 0) };
  let typing;
  const filter = h("input", { type: "search", placeholder: "Filter by name", "aria-label": "Filter by name", value: place.name });
  const live = h("div.stack.live");
  root.append(heading("Tasks", filter, newTaskButton()), live);

  filter.oninput = () => {
    place = { name: filter.value.trim(), before: null, offset: 0 };
    history.replaceState(history.state, "", route("tasks", "", { name: place.name }));
    clearTimeout(typing);
    typing = setTimeout(refresh, TYPING_MS);
  };

  return async ({ schedules }) => {
    const asked = place;
    const list = await get("task-list", { ...asked, unfinished: asked.before ? 0 : UNFINISHED_PER_PAGE, finished: FINISHED_PER_PAGE, rounds: MOST_REPEATING });
    if (asked !== place) return;
    const isEmpty = !(asked.name || asked.offset || list.unfinished.length || list.finished.length || schedules.length);
    if (asked.before) update(live, ended(list, asked));
    else if (isEmpty) update(live, h("div.card", noTasks()));
    else {
      const matching = schedules.filter((one) => one.id.toLowerCase().includes(asked.name.toLowerCase()));
      update(live, underWay(list, asked), repeating(matching, list.rounds), ended(list, asked));
    }
  };
}
