import { get } from "../api.js";
import { h } from "../dom.js";
import { moment } from "../format.js";
import { facts, outsideLink, prose } from "../parts.js";

export async function articleView(root, id) {
  const article = await get(`articles/${encodeURIComponent(id)}`);
  const extra = Object.entries(article.extra).map(([name, value]) => [name, value !== null && String(value)]);
  root.append(h("article.card.narrow",
    h("h1", { dir: "auto" }, article.title || "Untitled"),
    facts([
      ["Published", moment(article.published) || "unknown"],
      ["Source", article.source],
      ["Author", article.author],
      ["Address", outsideLink(article.url)],
      ...extra,
    ]),
    prose(article.text),
    h("div.row", h("button", { onclick: () => history.back() }, "Back"))));
}
