// Why a domain waits, or what became of a page. The answer follows the crawl.

import { get } from "../api.js";
import { h, update } from "../dom.js";
import { sentence } from "../format.js";
import { badge, form, linkedFrom, notice, route, table } from "../parts.js";
import { taskLink } from "./task-table.js";

// A look-up may read long lists, so it waits this many times as long as it last took.
const REST = 5;

const answerTable = (answers) => table([
  ["This page", (answer) => badge(answer.verdict)],
  ["Why", (answer) => [sentence(answer.explanation), linkedFrom(answer)], "wide"],
  ["Task", (answer) => answer.task && taskLink(answer.task)],
], answers);

/** What is looked up stands in the address as `url`, so a reload or a link shows it again. */
export function lookUp(query, domainTable) {
  const label = "A domain, or the address of a page";
  let asked = query.get("url") ?? "";
  let due = 0;
  const input = h("input", { required: true, placeholder: label, "aria-label": label, spellcheck: "false", value: asked });
  const [messages, answer] = [h("div.stack"), h("div.stack.live")];

  async function show() {
    const [url, began] = [asked, Date.now()];
    const shown = await Promise.all([url.includes("/") && get("why", { url }), get("domains", { name: url })]).then(
      ([answers, { domains }]) => [answers && answerTable(answers), domains.length > 0 && domainTable(domains)],
      (error) => notice("bad", error.message));
    due = Date.now() + REST * (Date.now() - began);
    if (url === asked) update(answer, shown);
  }

  function work() {
    asked = input.value.trim();
    query.set("url", asked);
    history.replaceState(history.state, "", route("domains", "", Object.fromEntries(query)));
    return show();
  }

  const element = form("form.card", { work, messages },
    h("h2", "Why is it waiting, or what became of it?"), h("div.row", input, h("button.primary", "Look up")), messages, answer);
  return { element, tick: () => asked && Date.now() >= due && show() };
}
