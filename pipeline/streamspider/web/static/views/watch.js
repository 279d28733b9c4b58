// The changes of a watch, of one of its looks, or of one of its items.

import { address, get, post, remove } from "../api.js";
import { h, update } from "../dom.js";
import { count, plural, relative } from "../format.js";
import { action, choice, downloadLink, empty, go, heading, notice, route, tile } from "../parts.js";
import { keep, kept } from "../place.js";
import { changeEntry, shortKey } from "./diff.js";
import { historyChart } from "./history-chart.js";
import { taskLink } from "./task-table.js";

const KINDS = [["", "All changes"], ["new", "New"], ["changed", "Changed"], ["gone", "Gone"]];
const FORMATS = [["csv", "CSV"], ["jsonl", "JSON Lines"], ["parquet", "Parquet"]];

function downloads(path, { key, kind, look }) {
  const target = (format, latest) => address(`api/${path}/export`, latest ? { format, latest } : { format, key, kind, look });
  const links = FORMATS.map(([format, label]) => downloadLink(label, target(format)));
  const onchange = (event) => links.forEach((link, at) => link.setAttribute("href", target(FORMATS[at][0], event.target.value)));
  const what = choice([["", `Download ${kind || look ? "these" : "all"} changes`], ["true", "Download the present items"]], { "aria-label": "Download", onchange });
  return [key ? h("small", "Download its history") : what, h("div.row", links)];
}

function warnings({ warning }, path) {
  async function accept() {
    await post(`${path}/accept`);
    return "The next look holds nothing back.";
  }
  const question = "Let the next look record as gone what is still not there?";
  return [
    warning.split("\n").map((line) => notice("warn", line)),
    warning.includes("streamspider watch accept") && h("div.row", action("Accept what is gone", accept, question)),
  ];
}

function removeButton(name, path) {
  async function removeWatch() {
    await remove(path);
    go(route("changes"));
    return `Removed ${name}.`;
  }
  return action("Remove", removeWatch, `Delete the watch ${name} with all its changes?`);
}

export async function watchView(root, name, query) {
  const path = `watches/${encodeURIComponent(name)}`;
  const [key, look] = [query.get("key"), query.get("look")];
  const kind = KINDS.find(([one]) => one === query.get("kind"))?.[0] ?? "";
  let watch = await get(path);
  const [summary, news, list, foot] = ["div.stack.live", "div.stack", "div.stack", "div.stack"].map((selector) => h(selector));
  const onchange = (event) => go(route("changes", name, { kind: event.target.value, look, key }));
  const kinds = choice(KINDS, { "aria-label": "Show", onchange });
  kinds.value = kind;
  const whole = h("a", { href: route("changes", name) }, `All changes of ${name}`);
  root.append(
    heading(key ? shortKey(key) : name, downloads(path, { key, kind, look }), !key && removeButton(name, path)),
    summary,
    h("div.card", h("div.row.spread", h("div.row", kinds, look && h("span", "of the look ", taskLink(look))), (key || look) && whole), news, list, foot));
  const listed = kept("listed") ?? watch.cursor;
  let cursor = listed + 1;

  async function loadMore() {
    const isFirstPage = !list.children.length;
    update(foot, isFirstPage ? h("small", "Loading…") : h("div.row", h("button", "Loading…")));
    let failure;
    try {
      const found = await get(`${path}/changes`, { kind, look, key, before: cursor });
      const history = (change) => !key && route("changes", name, { key: change.key });
      list.append(...found.rows.map((change) => changeEntry(change, history(change))));
      cursor = found.cursor;
    } catch (error) {
      failure = notice("bad", error.message);
    }
    const shown = list.children.length;
    if (!root.isConnected) return;
    if (!isFirstPage) keep("listed", listed); // Back and reload then show the same long list
    if (!failure && cursor !== null && shown < kept("shown")) return loadMore();
    if (!failure) keep("shown", shown);
    if (cursor !== null) update(foot, failure, h("div.row", h("button", { onclick: loadMore }, failure ? "Try again" : "Show more")));
    else update(foot, shown ? h("small", `${plural(shown, "change")}, newest first`) : empty("No such changes"));
  }

  const series = key ? await get(`${path}/numbers`, { key }) : [];
  function show() {
    const figures = { "Items now": count(watch.present), Changes: count(watch.cursor), Looks: count(watch.looks), "Last look": relative(watch.looked_at) || "–" };
    update(summary,
      watch.warning && warnings(watch, path),
      series.length > 0 && h("div.columns", series.map((one) => historyChart(one, watch.cursor === listed && watch.looked_at))),
      !key && h("div.tiles", Object.entries(figures).map(([label, figure]) => tile(label, figure))));
    // The list stays still while it is being read.
    const reopen = () => dispatchEvent(new Event("hashchange"));
    update(news, watch.cursor !== listed && h("div.row", h("button", { onclick: reopen }, "There are newer changes: show them")));
  }
  show();
  loadMore();
  return async () => {
    // Counting its items costs more than the list of watches.
    const now = (await get("watches")).find((one) => one.name === name);
    if (now?.cursor !== watch.cursor || now.looks !== watch.looks) watch = await get(path);
    show();
  };
}
