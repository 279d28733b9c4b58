// Shows the page that the address names, and keeps it up to date.
// A view is `(root, name, query) => tick`; `tick(status)`, if it gives one, is called every poll.

import { get, post } from "./api.js";
import { h, update } from "./dom.js";
import { plural } from "./format.js";
import { badge, empty, notice, route } from "./parts.js";
import { arrive, forgetPlaces, leave, settle } from "./place.js";
import { articleView } from "./views/article.js";
import { domainsView } from "./views/domains.js";
import { loginView } from "./views/login.js";
import { overviewView } from "./views/overview.js";
import { resultsView } from "./views/results.js";
import { siteEditorView } from "./views/site-editor.js";
import { sitesView } from "./views/sites.js";
import { submitView } from "./views/submit.js";
import { taskView } from "./views/task.js";
import { tasksView } from "./views/tasks.js";
import { watchView } from "./views/watch.js";
import { watchesView } from "./views/watches.js";

const POLL_MS = 1500;
const LATE_MS = 15000;
const MOST_SITE_WARNINGS = 3;
// By the first part of the address: its section, its view, and its view when a name follows.
const ROUTES = new Map([
  ["", ["Overview", overviewView]],
  ["tasks", ["Tasks", tasksView, taskView]],
  ["new-task", ["Tasks", submitView]],
  ["domains", ["Domains", domainsView]],
  ["sites", ["Sites", sitesView, siteEditorView]],
  ["new-site", ["Sites", siteEditorView]],
  ["results", ["Results", resultsView, articleView]],
  ["changes", ["Changes", watchesView, watchView]],
]);
const [banners, health] = ["banners", "health"].map((id) => document.getElementById(id));

let tick = null; // of the view on show; null until it has opened
let round = 0; // grows with each poll, so that a late answer is dropped
let timer;

function freshRoot() {
  const root = h("main");
  document.querySelector("main").replaceWith(root);
  scrollTo(0, 0);
  return root;
}

async function openView() {
  const [, first, name, query] = location.hash.match(/^#?\/?([^/?]*)\/?([^?]*)\??(.*)$/s);
  const [section, plain, named] = ROUTES.get(first) ?? ROUTES.get("");
  document.title = `${section} · streamspider`;
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.textContent === section ? "page" : null;
  }
  const view = (name && named) || plain;
  return (await view(freshRoot(), decodeURIComponent(name), new URLSearchParams(query))) ?? (() => {});
}

function showHealth({ workers, warnings, sites, has_token: hasToken }) {
  document.body.classList.remove("stale");
  const logOut = () => post("logout").then(forgetPlaces).then(reopen, reopen);
  update(health,
    workers.length ? badge(`${plural(workers.length, "worker")} running`, "good") : badge("No worker running", "warn"),
    hasToken && h("button.small", { onclick: logOut }, "Log out"));
  // Only the warnings on sites can be read on another page.
  const folded = warnings.filter((text) => text.startsWith("site ")).slice(MOST_SITE_WARNINGS);
  function banner(text) {
    const site = sites.find((one) => text.startsWith(`site ${one.name}: `));
    const href = site && route("sites", site.name);
    // The site's own page has it, with advice.
    return href !== location.hash && notice("warn", text, href && [" · ", h("a", { href }, "Open the site")]);
  }
  update(banners,
    warnings.filter((text) => !folded.includes(text)).map(banner),
    folded.length > 0 && notice("warn", `And ${plural(folded.length, "more warning")}: see Sites.`));
}

function showOutage(error) {
  document.body.classList.add("stale");
  update(health, badge("Not connected", "bad"));
  update(banners, notice("bad", `${error.message}\nWhat you see may be out of date. This page keeps trying.`));
}

async function poll() {
  const mine = ++round;
  clearTimeout(timer);
  if (document.hidden && tick) return;
  const late = setTimeout(() => mine === round && showOutage(new Error("the crawl's status is slow to come")), LATE_MS);
  const status = await get("status", { unfinished: 0, finished: 0, domains: 6 }).catch((error) => error);
  clearTimeout(late);
  if (mine !== round) return;
  const down = status instanceof Error;
  if (down && status.status === 401) {
    tick = null;
    leave();
    update(banners);
    update(health);
    if (!document.querySelector(".login")) loginView(freshRoot(), reopen);
    return;
  }
  if (down) showOutage(status);
  else showHealth(status);
  try {
    // Results come from the store, so views open even while Redis is down.
    const opened = tick ?? (await openView());
    if (mine !== round) return;
    tick = opened;
    if (!down) await tick(status);
  } catch (error) {
    if (mine !== round) return;
    if (tick) update(banners, notice("bad", error.message));
    else freshRoot().append(h("div.card", empty("This page cannot be shown", notice("bad", error.message))));
  }
  if (mine !== round) return;
  if (tick) settle();
  timer = setTimeout(poll, POLL_MS);
}

function reopen() {
  tick = null;
  leave();
  poll();
}

function navigate() {
  arrive();
  reopen();
}

addEventListener("hashchange", navigate);
addEventListener("refresh", poll);
document.addEventListener("visibilitychange", poll);
navigate();
