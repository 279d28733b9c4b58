import { get } from "../api.js";
import { h, update } from "../dom.js";
import { count, relative, sentence } from "../format.js";
import { badge, empty, heading, route, table } from "../parts.js";
import { hasUnsaved } from "../unsaved.js";
import { archiveLine } from "./site-progress.js";
import { holdUp, pauseOrResume } from "./task-table.js";

const MOST_ROWS = 300;
const MOST_STUCK = 100;
const WARNINGS = { rules: ["check rules", "warn"], failing: ["site is failing", "bad"], other: ["warning", "warn"] };
const addButton = () => h("a.button.primary", { href: route("new-site") }, "Add a site");

function stateOf(site) {
  const badges = [site.paused && badge("paused"), site.stuck && badge("stuck", "bad"), site.warning && badge(...WARNINGS[site.warning_kind])];
  return h("div.row", badges.some(Boolean) ? badges : badge("active"));
}

const remarks = (site) => [
  hasUnsaved(route("sites", site.name)) && [" ", badge("unsaved changes", "info")],
  [site.stuck && holdUp(site.stuck), site.warning, site.note].map((text) => text && h("small", sentence(text))),
  archiveLine(site),
];

function siteTable(sites) {
  const next = (site) => (new Date(site.next_round_at) > Date.now() ? relative(site.next_round_at) : "due now");
  const buttons = (site) => h("div.row",
    h("a.button", { href: route("results", "", { task: `site:${site.name}`, kind: "items" }) }, "Articles"),
    h("a.button", { href: route("sites", site.name) }, "Edit"),
    pauseOrResume(`site:${site.name}`, site.paused));
  return table([
    ["Site", (site) => [h("a", { href: route("sites", site.name) }, site.name), remarks(site)], "name"],
    ["State", (site) => stateOf(site)],
    ["Every", (site) => site.every, "short"],
    ["Next visit", (site) => (site.paused ? "–" : next(site)), "short"],
    ["Last visit", (site) => (site.last_round ? h("a", { href: route("tasks", site.last_round) }, "details") : "none yet"), "short"],
    ["", buttons, "actions"],
  ], sites, (site) => site.name);
}

export function sitesView(root) {
  const filter = h("input", { type: "search", placeholder: "Filter by name", "aria-label": "Filter by name" });
  const live = h("div.card.live", empty("Waiting for the list of sites"));
  root.append(heading("Sites", filter, addButton()), live);
  let stuck = new Map(); // by site, its round or archive

  function draw(status) {
    filter.oninput = () => draw(status);
    const isWell = (site) => !site.warning && !site.stuck;
    const sites = status.sites.filter((site) => site.name.toLowerCase().includes(filter.value.trim().toLowerCase()))
      .map((site) => ({ ...site, stuck: stuck.get(site.name) }))
      .sort((one, other) => isWell(one) - isWell(other));
    if (!status.sites.length) {
      update(live, empty("No sites yet", "Add a news site, and its new articles are collected on a schedule.", addButton()));
    } else {
      update(live,
        sites.length ? siteTable(sites.slice(0, MOST_ROWS)) : empty("No site has such a name"),
        sites.length > MOST_ROWS && h("small", `And ${count(sites.length - MOST_ROWS)} more. Filter by name to find one.`));
    }
  }
  return async (status) => {
    const { unfinished } = await get("task-list", { unfinished: MOST_STUCK, finished: 0 }); // stuck ones come first
    stuck = new Map(unfinished.filter(({ task }) => task.health.state === "stuck").map(({ task }) => [task.site, task]));
    draw(status);
  };
}
