import { get } from "../api.js";
import { h, update } from "../dom.js";
import { count, duration, sentence } from "../format.js";
import { andMore, badge, card, empty, heading, route, table } from "../parts.js";
import { lookUp } from "./look-up.js";

const PER_PAGE = 50;
const RANKS = { blocked: 0, unreachable: 0, "backing off": 1, retrying: 2, slow: 2, paused: 4, idle: 5 };
const rank = (domain) => RANKS[domain.state] ?? 3;

export const noDomains = () => empty("No domain has pages waiting");

export function domainTable(domains) {
  // They come in the order of their turns, which would shuffle the rows at every poll.
  const rows = domains.toSorted((one, other) => rank(one) - rank(other) || one.name.localeCompare(other.name));
  return table([
    ["Domain", (domain) => domain.name, "name"],
    ["State", (domain) => badge(domain.state)],
    ["High", (domain) => count(domain.high), "number"],
    ["Low", (domain) => count(domain.low), "number"],
    ["To retry", (domain) => count(domain.retrying), "number"],
    ["Delay", (domain) => duration(domain.delay), "number"],
    ["Why", (domain) => [sentence(domain.reason), domain.spilled && h("small", "More of its URLs wait in the store.")], "wide"],
  ], rows);
}

export function domainsView(root, _, query) {
  const offset = Math.max(parseInt(query.get("offset"), 10) || 0, 0);
  const turn = (label, to) => h("a.button", { href: route("domains", "", { offset: Math.max(to, 0) }) }, label);
  const live = h("div.stack.live");
  const asking = lookUp(query, domainTable);
  root.append(heading("Domains"), asking.element, live);
  return async () => {
    const [{ domains, more, more_with_work: others }] = await Promise.all([get("domains", { offset, limit: PER_PAGE }), asking.tick()]);
    update(live, card("Domains with work", h("small", "Those in trouble first. The high list is fetched before the low one."),
      domains.length ? domainTable(domains) : noDomains(),
      (offset > 0 || more) && h("div.row",
        offset > 0 && turn("Previous", offset - PER_PAGE),
        more && turn("Next", offset + PER_PAGE),
        domains.length > 0 && h("small", `${count(offset + 1)} to ${count(offset + domains.length)}.`),
        andMore(others))));
  };
}
