import { get } from "../api.js";
import { chart } from "../chart.js";
import { h, update } from "../dom.js";
import { count, plural, relative, sentence } from "../format.js";
import { badge, card, empty, route, table, tile } from "../parts.js";
import { domainTable, noDomains } from "./domains.js";
import { noTasks, taskTable, unfinished } from "./task-table.js";

const TASKS_SHOWN = 6;
const WORKERS_SHOWN = 32;

function workers(list) {
  if (!list.length) return empty("No worker is running", "Tasks wait until someone starts “streamspider run”.");
  const shown = list.toSorted((one, other) => !one.waiting - !other.waiting).slice(0, WORKERS_SHOWN);
  return [table([
    ["Worker", (one) => [one.id, h("small", one.waiting ? sentence(one.waiting) : `started ${relative(one.since)}`)]],
    ["Domains open", (one) => (one.waiting ? badge("waiting", "warn") : count(one.leases)), "number"],
  ], shown), list.length > WORKERS_SHOWN && h("small", `And ${count(list.length - WORKERS_SHOWN)} more.`)];
}

function setAside({ rejected, totals }) {
  return rejected.length > 0 && card("Set aside", h("small", `${plural(totals.rejected, "input")} could not be used`),
    table([
      ["From", (one) => one.source, "name"],
      ["Why", (one) => sentence(one.reason), "wide"],
      ["When", (one) => relative(one.at), "short"],
    ], rejected));
}

export function overviewView(root) {
  const live = h("div.stack.live", h("div.card", empty("Waiting for the crawl's status")));
  root.append(live);
  return async (status) => {
    const rates = await get("rates");
    const open = unfinished(status);
    const tasks = open.length ? open : status.tasks.toReversed();
    const domains = status.domains.filter((domain) => domain.state !== "idle");
    update(live,
      h("div.tiles",
        tile("Pages fetched", count(status.totals.fetched)),
        tile("Pages failed", count(status.totals.failed)),
        tile("Pages to go", count(open.reduce((sum, task) => sum + task.pending, 0))),
        tile("Articles and items", count(status.totals.items))),
      h("div.columns", chart("Pages per second", rates, "pages"), chart("Errors per second", rates, "errors")),
      card(open.length ? "Tasks under way" : "Latest tasks", h("a", { href: route("tasks") }, "All tasks"),
        tasks.length ? taskTable(tasks.slice(0, TASKS_SHOWN), status) : noTasks()),
      h("div.columns.uneven",
        card("Domains", h("a", { href: route("domains") }, "All domains"), domains.length ? domainTable(domains) : noDomains()),
        card("Workers", null, workers(status.workers))),
      setAside(status));
  };
}
