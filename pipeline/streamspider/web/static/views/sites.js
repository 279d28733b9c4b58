import { h, update } from "../dom.js";
import { count, relative, sentence } from "../format.js";
import { badge, empty, heading, route, table } from "../parts.js";
import { pauseOrResume } from "./task-table.js";

const MOST_ROWS = 300;
const addButton = () => h("a.button.primary", { href: route("new-site") }, "Add a site");

function siteTable(sites) {
  const next = (site) => (new Date(site.next_round_at) > Date.now() ? relative(site.next_round_at) : "due now");
  const buttons = (site) => h("div.row",
    h("a.button", { href: route("results", "", { task: `site:${site.name}`, kind: "items" }) }, "Articles"),
    h("a.button", { href: route("sites", site.name) }, "Edit"),
    pauseOrResume(`site:${site.name}`, site.paused));
  return table([
    ["Site", (site) => [h("a", { href: route("sites", site.name) }, site.name), site.warning && h("small", sentence(site.warning))], "name"],
    ["State", (site) => badge(site.paused ? "paused" : site.warning ? "check rules" : "active")],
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

  function draw(status) {
    filter.oninput = () => draw(status);
    const sites = status.sites.filter((site) => site.name.toLowerCase().includes(filter.value.trim().toLowerCase()))
      .sort((one, other) => !one.warning - !other.warning);
    if (!status.sites.length) {
      update(live, empty("No sites yet", "Add a news site, and its new articles are collected on a schedule.", addButton()));
    } else {
      update(live,
        sites.length ? siteTable(sites.slice(0, MOST_ROWS)) : empty("No site has such a name"),
        sites.length > MOST_ROWS && h("small", `And ${count(sites.length - MOST_ROWS)} more. Filter by name to find one.`));
    }
  }
  return draw;
}
