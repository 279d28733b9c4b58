import { get } from "../api.js";
import { chart } from "../chart.js";
import { h, update } from "../dom.js";
import { count, plural, relative, sentence } from "../format.js";
import { MOST_COUNTED, andMore, badge, card, empty, route, table, tile } from "../parts.js";
import { domainTable, noDomains } from "./domains.js";
import { noTasks, taskTable } from "./task-table.js";

const TASKS_SHOWN = 6;
const ENDED_SHOWN = 3; // beside tasks that are under way
const WORKERS_SHOWN = 32;

function workers(list) {
  if (!list.length) return empty("No worker is running", "Tasks wait until someone starts “streamspider run”.");
  const shown = list.toSorted((one, other) => !one.waiting - !other.waiting).slice(0, WORKERS_SHOWN);
  return [table([
    ["Worker", (one) => [one.id, h("small", one.waiting ? sentence(one.waiting) : `started ${relative(one.since)}`)]],
    ["Domains open", (one) => (one.waiting ? badge("waiting", "warn") : count(one.leases)), "number"],
  ], shown), andMore(list.length - WORKERS_SHOWN)];
}

function setAside({ rejected, totals }) {
  return rejected.length > 0 && card("Set aside", h("small", `${plural(totals.rejected, "input")} could not be used`),
    table([
      ["From", (one) => one.source, "name"],
      ["Why", (one) => sentence(one.reason), "wide"],
      ["When", (one) => relative(one.at), "short"],
    ], rejected), andMore(totals.rejected - rejected.length));
}

function tasks({ unfinished, more_unfinished: moreUnfinished, finished, more_finished: moreFinished }) {
  const link = () => h("a", { href: route("tasks") }, "All tasks");
  if (!unfinished.length && !finished.length) return card("Tasks", link(), noTasks());
  const ended = unfinished.length ? finished.slice(0, ENDED_SHOWN) : finished;
  const hidden = moreFinished + finished.length - ended.length;
  return [
    unfinished.length > 0 && card("Tasks under way", link(), taskTable(unfinished), andMore(moreUnfinished)),
    ended.length > 0 && card("Latest finished tasks", link(), taskTable(ended), andMore(Math.min(hidden, MOST_COUNTED))),
  ];
}

export function overviewView(root) {
  const live = h("div.stack.live", h("div.card", empty("Waiting for the crawl's status")));
  root.append(live);
  return async (status) => {
    const [rates, list] = await Promise.all([get("rates"), get("task-list", { unfinished: TASKS_SHOWN, finished: TASKS_SHOWN })]);
    const domains = status.domains.filter((domain) => domain.state !== "idle");
    update(live,
      h("div.tiles",
        tile("Pages fetched", count(status.totals.fetched)),
        tile("Pages failed", count(status.totals.failed)),
        tile("Pages to go", count(status.to_go)),
        tile("Articles and items", count(status.totals.items))),
      h("div.columns", chart("Pages per second", rates, "pages"), chart("Errors per second", rates, "errors")),
      tasks(list),
      h("div.columns.uneven",
        card("Domains", h("a", { href: route("domains") }, "All domains"),
          domains.length ? domainTable(domains) : noDomains(), andMore(status.more_domains)),
        card("Workers", null, workers(status.workers))),
      setAside(status));
  };
}
