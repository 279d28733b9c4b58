import { get, post } from "../api.js";
import { h } from "../dom.js";
import { lines, plural, sentence } from "../format.js";
import { RENDER_MODES, andMore, choice, field, form, go, heading, route } from "../parts.js";
import { inputsOf, keepUnsaved } from "../unsaved.js";
import { SCOPES } from "./task-details.js";
import { taskPath } from "./task-table.js";

const SPIDERS = new Map([["pages", "pages: keep every page"], ["news", "news: extract articles"]]);
// No queue can have these names.
const [DIRECT, NEW_QUEUE] = ["(direct)", "(new)"];

// The server names options as the command line does.
const explain = (text) =>
  text.replace(/^--([a-z-]+):/, (_, flag) => `${flag.replaceAll("-", " ")}:`).replace(/^item (\d+):/, "entry $1:");

// The last submission that got no answer, and so may have been taken: `{ text, id }`.
let unanswered = null;
let lastTaken = null; // the answer to the last one that was taken

function newId() {
  const time = new Date().toISOString().replace(/[-:]/g, "").replace("T", "-").slice(0, 15);
  const [random] = crypto.getRandomValues(new Uint32Array(1));
  return `task-${time}-${random.toString(16).padStart(8, "0")}`;
}

/** The same form, sent again after a lost answer, has the same id, and so makes no second task. */
async function submit(body, name) {
  const text = JSON.stringify([body, name]);
  if (unanswered?.text !== text) {
    // The API takes a known id as a harmless repeat; a person means a new task.
    const known = name && (await get(taskPath(name)).catch((error) => (error.status === 404 ? null : Promise.reject(error))));
    if (known) throw new Error(`there is already a task named ${name}: choose another name`);
    unanswered = { text, id: name || newId() };
  }
  try {
    lastTaken = await post("tasks", { ...body, id: unanswered.id });
  } catch (error) {
    if (error.status < 500) unanswered = null;
    throw error;
  }
  unanswered = null;
  return lastTaken.id;
}

/** For the page of the task that was just submitted. */
export function skippedLines(id) {
  if (lastTaken?.id !== id || !lastTaken.skipped.length) return null;
  const { skipped, more_skipped: more } = lastTaken;
  return h("div.notice.warn", { role: "alert" },
    h("strong", `The task goes on without ${plural(skipped.length + more, "bad line")}:`),
    skipped.map((line) => h("div", sentence(line))), andMore(more));
}

export async function submitView(root) {
  const { spiders, queues } = await get("choices");
  const number = (placeholder, min, step = 1) => h("input", { type: "number", placeholder, min, step });
  const patterns = (placeholder) => h("textarea.code", { rows: 2, placeholder });
  const urls = h("textarea", { rows: 5, placeholder: "https://news.example.com/", spellcheck: "false" });
  const keywords = h("textarea", { rows: 3 });
  const keywordField = field("Keywords", keywords, "One on each line, for a spider that searches.");
  const queue = choice([...queues.map((name) => [name, name]), [DIRECT, "None: start at once"], [NEW_QUEUE, "A new queue…"]]);
  const queueName = h("input");
  const queueField = field("Name of the new queue", queueName);
  const [id, every] = ["automatic", "never"].map((placeholder) => h("input", { placeholder }));
  const noBody = h("input", { type: "checkbox" });
  const options = {
    spider: choice(spiders.map((name) => [name, SPIDERS.get(name) ?? name])),
    scope: choice([["", "As the spider says"], ...SCOPES]),
    render: choice([["", "Never, or as the spider says"], ...RENDER_MODES]),
    delay: number("1", 0, "any"),
    max_pages: number("no limit", 1),
    max_depth: number("no limit", 0),
    watch: h("input", { placeholder: "none", spellcheck: "false" }),
    key: patterns("sku"),
    ignore_fields: patterns("visitors"),
    revisit: choice([["", "Every page"], ["adaptive", "Quiet pages less often"]]),
    include: patterns("/products/"),
    exclude: patterns("/login"),
    high: patterns("/offers/"),
    headers: patterns("Accept-Language: en"),
  };
  const watchFields = h("div.pairs",
    field("Key", options.key, "The fields that identify an item, unless its spider names them."),
    field("Fields to ignore", options.ignore_fields, "A difference in these is no change."),
    field("Ask again for", options.revisit));
  const messages = h("div.stack");
  queue.value = "default";

  function showWhatApplies() {
    keywordField.hidden = SPIDERS.has(options.spider.value);
    queueField.hidden = queue.value !== NEW_QUEUE;
    watchFields.hidden = !options.watch.value.trim();
  }
  options.spider.onchange = queue.onchange = options.watch.oninput = showWhatApplies;
  showWhatApplies();

  async function work() {
    const given = Object.entries(options).filter(([, input]) => input.value.trim() && !input.closest("[hidden]"))
      .map(([name, input]) => [name, input.type === "textarea" ? lines(input.value) : input.value.trim()]);
    const words = keywordField.hidden ? [] : lines(keywords.value);
    const isNew = queue.value === NEW_QUEUE;
    const taskId = await submit({
      text: urls.value,
      items: words.map((keyword) => ({ keyword })),
      queue: isNew ? queueName.value.trim() : queue.value === DIRECT ? null : queue.value,
      new_queue: isNew,
      direct: queue.value === DIRECT,
      every: every.value.trim() || null,
      options: { ...Object.fromEntries(given), ...(noBody.checked && { no_body: true }) },
    }, id.value.trim());
    unsaved.saved();
    go(route("tasks", taskId));
  }

  const element = form("form.card.narrow", { work, messages, explain },
    field("Addresses", urls, "Where the crawl starts, one on each line, or a pasted table. A Scrapy spider needs none."),
    keywordField,
    h("div.pairs",
      field("Spider", options.spider, "What to follow and keep."),
      field("Queue", queue, "A queue runs one task at a time."),
      field("Follow links within", options.scope, "Most keep to the same site.")),
    queueField,
    h("div.pairs",
      field("Delay", options.delay, "Seconds between requests."),
      field("Max pages", options.max_pages),
      field("Max depth", options.max_depth, "0 fetches only these addresses.")),
    h("div.pairs",
      field("Use a browser", options.render, "For a site that JavaScript draws."),
      field("Watch", options.watch, "A name. Each run with it shows under Changes what is new, changed or gone.")),
    watchFields,
    h("details", h("summary", "More options"),
      h("div.pairs", field("Name", id, "Letters, digits and dashes."), field("Repeat every", every, "Such as 6h, or a cron expression.")),
      h("div.pairs",
        field("Include", options.include, "Follow only links that match."),
        field("Exclude", options.exclude, "Never follow links that match."),
        field("Fetch first", options.high, "Links that match go first.")),
      field("Headers", options.headers, "Sent with each request, and never shown again. Credentials are forgotten soon after the task ends."),
      h("label.check", noBody, "Do not store the pages' HTML")),
    messages,
    h("div.row", h("button.primary", "Start task"), h("a.button", { href: route("tasks") }, "Back")));
  const unsaved = keepUnsaved("new-task", inputsOf(element));
  root.append(heading("New task"), unsaved.notice, element);
  urls.focus();
}
