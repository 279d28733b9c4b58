// Tasks as rows, with the buttons that fit their state.

import { post } from "../api.js";
import { h } from "../dom.js";
import { count, relative } from "../format.js";
import { action, badge, empty, go, route, table } from "../parts.js";

const taskPath = (id) => `tasks/${encodeURIComponent(id)}`;
export const hasEnded = (task) => ["completed", "cancelled"].includes(task.state);
export const taskLink = (id) => h("a", { href: route("tasks", id) }, id);
export const newTaskButton = () => h("a.button.primary", { href: route("new-task") }, "New task");
export const noTasks = () => empty("No tasks yet", "A task crawls from the addresses that you give it.", newTaskButton());

export function steer(label, id, name, done, question) {
  return action(label, () => post(`${taskPath(id)}/control`, { action: name }).then(() => done), question);
}

export const pauseOrResume = (id, paused) =>
  paused ? steer("Resume", id, "resume", `Resumed ${id}.`) : steer("Pause", id, "pause", `Paused ${id}.`);
export const cancelButton = (id) =>
  steer("Cancel", id, "cancel", `Cancelled ${id}.`, `Cancel ${id} for good? What it has stored stays.`);

/** Those that have started, then the waiting ones in the order in which they will run. */
export function unfinished({ tasks, queues }) {
  const places = new Map(Object.values(queues).flatMap((ids) => ids.map((id, place) => [id, place])));
  const rank = (task) => (task.started_at ? -1 : (places.get(task.id) ?? 0));
  return tasks.filter((task) => !hasEnded(task)).sort((one, other) => rank(one) - rank(other));
}

function canMoveUp(task, { tasks, queues }) {
  const ids = queues[task.queue] ?? [];
  const headHasStarted = tasks.find((one) => one.id === ids[0])?.started_at;
  return !task.started_at && ids.indexOf(task.id) > (headHasStarted ? 1 : 0);
}

export function taskButtons(task, status) {
  async function retry() {
    const { id } = await post(`${taskPath(task.id)}/retry`);
    go(route("tasks", id));
    return "The failed pages are queued again, as this new task.";
  }
  const endless = task.id === "default";
  const retryButton = task.failed > 0 && action("Retry failed", retry);
  if (hasEnded(task)) return [retryButton];
  return [
    canMoveUp(task, status) && steer("Move up", task.id, "move_up", `Moved ${task.id} up.`),
    pauseOrResume(task.id, task.state === "paused"),
    endless ? retryButton : cancelButton(task.id),
  ];
}

export const bar = (done, left) => h("progress", { value: done, max: done + left || 1, "aria-label": "Progress" });

function progress(task) {
  if (hasEnded(task)) return h("small", `ended ${relative(task.finished_at) || "now"}`);
  const stages = task.stages.length > 1 && task.stages.map((one) => `${one.name} ${count(one.crawled)}`).join(" → ");
  return [bar(task.fetched + task.failed, task.pending), h("small", `${count(task.pending)} to go`, stages && ` · ${stages}`)];
}

export function taskTable(tasks, status) {
  const about = (task) => [`${task.spider} spider`, task.queue && `${task.queue} queue`, task.note].filter(Boolean).join(" · ");
  return table([
    ["Task", (task) => [taskLink(task.id), h("small", about(task))], "name"],
    ["State", (task) => badge(task.state)],
    [tasks.every(hasEnded) ? "When" : "Progress", progress, "wide"],
    ["Fetched", (task) => count(task.fetched), "number"],
    ["Failed", (task) => count(task.failed), "number"],
    ["Items", (task) => count(task.items), "number"],
    ["", (task) => h("div.row", taskButtons(task, status)), "actions"],
  ], tasks, (task) => task.id);
}
