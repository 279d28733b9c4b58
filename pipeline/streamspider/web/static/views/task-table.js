// Tasks as rows, with their health and the buttons that fit their state.

import { post } from "../api.js";
import { h } from "../dom.js";
import { count, duration, plural, relative, sentence } from "../format.js";
import { action, badge, empty, go, route, table } from "../parts.js";

export const taskPath = (id) => `tasks/${encodeURIComponent(id)}`;
export const hasEnded = (task) => ["completed", "cancelled"].includes(task.state);
export const taskLink = (id) => h("a", { href: route("tasks", id) }, id);
export const newTaskButton = () => h("a.button.primary", { href: route("new-task") }, "New task");
export const noTasks = () => empty("No tasks yet", "A task crawls from the addresses that you give it.", newTaskButton());

export function steer(label, id, name, done, question) {
  return action(label, () => post(`${taskPath(id)}/control`, { action: name }).then(() => done), question);
}

export const pauseOrResume = (id, paused) =>
  paused ? steer("Resume", id, "resume", `Resumed ${id}.`) : steer("Pause", id, "pause", `Paused ${id}.`);

export function cancelButton(id, label = "Cancel") {
  const [series, round] = id.split("@");
  if (!round) return steer(label, id, "cancel", `Cancelled ${id}.`, `Cancel ${id} for good? What it has stored stays.`);
  return steer("Cancel round", id, "cancel", `Cancelled this round of ${series}.`,
    `Cancel this round only? ${series} will start its next round as planned.`);
}

export function retryButton(id) {
  return action("Retry failed", async () => {
    const retry = await post(`${taskPath(id)}/retry`);
    go(route("tasks", retry.id));
    return "The failed pages are queued again, as this new task.";
  });
}

export const moveButtons = (id) => [
  steer("Move up", id, "move_up", `Moved ${id} up.`),
  steer("To front", id, "move_to_top", `${id} is next in its queue.`),
];

/** A row is `{ task, can_move_up, retried_by }`, as the API gives it. */
export function taskButtons({ task, can_move_up: canMoveUp, retried_by: retriedBy }) {
  const retry = task.failed > 0 && retryButton(task.id);
  if (hasEnded(task)) return [retriedBy ? h("a.button", { href: route("tasks", retriedBy) }, "See retry") : retry];
  return [
    canMoveUp && moveButtons(task.id),
    pauseOrResume(task.id, task.state === "paused"),
    task.id === "default" ? retry : cancelButton(task.id),
  ];
}

/** Green only for a task that makes progress, and grey only for one that ended without a warning. */
export function healthBadge({ state, health }) {
  const warnings = health?.warnings.length;
  if (health?.failed) return badge("failed");
  if (health?.state === "stuck") return badge("stuck");
  if (warnings) return badge(`${state}, ${plural(warnings, "warning")}`, "warn");
  return badge(state === "running" && health?.state === "waiting" ? "waiting" : state);
}

/** Why an unfinished task does not go on, since when, and until when. */
export function holdUp({ state, health }) {
  if (!["stuck", "waiting"].includes(health?.state) || (state === "paused" && health.state === "waiting")) return null;
  const secondsTo = (iso) => Math.round((new Date(iso) - Date.now()) / 1000);
  const since = health.since && `No progress for ${duration(Math.max(-secondsTo(health.since), 0))}`;
  const until = health.until && secondsTo(health.until) > 0 && `${health.state === "stuck" ? "Next try" : "It goes on"} in ${duration(secondsTo(health.until))}`;
  return `${[sentence(health.reason), since, until].filter(Boolean).join(". ")}.`;
}

export const bar = (done, left) => h("progress", { value: done, max: done + left || 1, "aria-label": "Progress" });

function progress(task) {
  const [first, ...others] = task.health?.warnings ?? [];
  const remarks = [holdUp(task), first && sentence(first.text), others.length > 0 && `And ${plural(others.length, "more warning")}.`];
  const said = remarks.map((text) => text && h("small", text));
  if (hasEnded(task)) return [h("small", `ended ${relative(task.finished_at) || "now"}`), said];
  const stages = task.stages.length > 1 && task.stages.map((one) => `${one.name} ${count(one.crawled)}`).join(" → ");
  return [bar(task.fetched + task.failed, task.to_go), h("small", `${count(task.to_go)} to go`, stages && ` · ${stages}`), said];
}

export function taskTable(rows) {
  const about = (task) => [`${task.spider} spider`, task.queue && `${task.queue} queue`, task.note].filter(Boolean).join(" · ");
  return table([
    ["Task", ({ task }) => [taskLink(task.id), h("small", about(task))], "name"],
    ["State", ({ task }) => healthBadge(task)],
    [rows.every(({ task }) => hasEnded(task)) ? "Outcome" : "Progress", ({ task }) => progress(task), "wide"],
    ["Fetched", ({ task }) => count(task.fetched), "number"],
    ["Failed", ({ task }) => count(task.failed), "number"],
    ["Items", ({ task }) => count(task.items), "number"],
    ["", (row) => h("div.row", taskButtons(row)), "actions"],
  ], rows, ({ task }) => task.id);
}
