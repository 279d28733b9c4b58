import { get } from "../api.js";
import { h } from "../dom.js";
import { moment } from "../format.js";
import { empty, facts, notice, outsideLink, prose, route } from "../parts.js";
import { cameFrom } from "../place.js";

/** To the list that it was opened from, or else to all results. */
function backLink() {
  function onclick(event) {
    if (cameFrom() !== route("results")) return;
    event.preventDefault();
    history.back();
  }
  return h("div.row", h("a.button", { href: route("results"), onclick }, "Back to results"));
}

export async function articleView(root, id) {
  const missing = (text) => root.append(h("div.card", empty("No such article", notice("bad", text), backLink())));
  if (!/^\d{1,18}$/.test(id)) return missing(`there is no article “${id}”: the address is mistyped or cut short`);
  let article;
  try {
    article = await get(`articles/${id}`);
  } catch (error) {
    if (error.status !== 404) throw error;
    return missing(error.message);
  }
  const extra = Object.entries(article.extra).map(([name, value]) => [name, value !== null && String(value)]);
  root.append(backLink(), h("article.card.narrow",
    h("h1", { dir: "auto" }, article.title || "Untitled"),
    facts([
      ["Published", moment(article.published) || "unknown"],
      ["Source", article.source],
      ["Author", article.author],
      ["Address", outsideLink(article.url)],
      ...extra,
    ]),
    prose(article.text)));
}
