// What a task crawls, and where it belongs.

import { h } from "../dom.js";
import { count, duration, moment, relative } from "../format.js";
import { andMore, facts, outsideLink, route } from "../parts.js";
import { taskLink } from "./task-table.js";

export const SCOPES = [["site", "The same site"], ["domain", "The whole domain"], ["prefix", "The same folder"], ["any", "Anywhere"]];

const limit = (number) => (number === null ? "no limit" : count(number));
const patterns = (list) => list.length > 0 && list.map((one) => h("div.code", one));

export function plan({ seeds, more_seeds: moreSeeds, options, retry_of: retryOf }) {
  return facts([
    ["Seeds", seeds.length > 0 && [seeds.map((seed) => h("div", outsideLink(seed))), andMore(moreSeeds)]],
    ["Failures of", retryOf && taskLink(retryOf)],
    ["Links within", new Map(SCOPES).get(options.scope)],
    ["Include", patterns(options.include)],
    ["Exclude", patterns(options.exclude)],
    ["Fetch first", patterns(options.high)],
    ["Max pages", limit(options.max_pages)],
    ["Max depth", limit(options.max_depth)],
    ["Delay", duration(options.delay)],
    ["Browser", options.render !== "never" && options.render],
  ]);
}

export function repetition({ every, paused, next_round_at: next }) {
  if (paused) return `every ${every}; paused`;
  return `every ${every}; next round ${new Date(next) > Date.now() ? relative(next) : "as soon as it can start"}`;
}

export const details = ({ task, retried_by: retriedBy }, watch) => facts([
  ["Spider", task.spider],
  ["Queue", task.queue ?? "none"],
  ["Retried as", retriedBy && taskLink(retriedBy)],
  ["Site", task.site && h("a", { href: route("sites", task.site) }, task.site)],
  ["Watch", watch && h("a", { href: route("changes", watch.name) }, watch.name)],
  ["Submitted", moment(task.submitted_at)],
  ["Started", moment(task.started_at)],
  ["Ended", moment(task.finished_at)],
]);
