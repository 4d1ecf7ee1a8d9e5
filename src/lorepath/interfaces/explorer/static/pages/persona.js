// How the person wants things done, and the proposals that await their word.

import { actions } from "../actions.js";
import { toItem } from "../addresses.js";
import { read } from "../api.js";
import { card, facts, frame, opener } from "../cards.js";
import { h } from "../dom.js";
import { empty, failure, fold, heading, pager, section, tabs } from "../parts.js";
import { folded, inline } from "../prose.js";
import { count, counted, day, words } from "../wording.js";

export function proposalCard(proposal) {
  const {
    quotes,
    occurrences,
    projects,
    details: { corrected },
  } = proposal;
  const quoted = (text) => h("blockquote", {}, folded(text));
  const varies = new Set(quotes).size > 1;
  const often = [
    occurrences > 1 && `${varies ? "similar words" : "said"} ${counted(occurrences, "time")}`,
    projects > 1 && `in ${counted(projects, "project")}`,
  ];
  return frame(
    proposal.id,
    "persona",
    facts(
      h("span", { class: "kind" }, proposal.label),
      day(proposal.occurred_at),
      often,
      opener("open", toItem(proposal.id)),
    ),
    actions(proposal, { except: ["forget"] }),
    quotes.some((each) => each !== proposal.text) && fold("In your own words", quotes.map(quoted)),
    corrected && fold("What it replied to", quoted(corrected)),
  );
}

function portrait(facets) {
  const line = ({ id, text, quote, basis }) =>
    frame(
      id,
      "persona",
      facts(basis, opener("open", toItem(id))),
      h("p", {}, inline(text)),
      quote !== text && h("blockquote", {}, inline(quote)),
    );
  const sections = Object.entries(facets).map(([facet, lines]) => section(words(facet), lines.map(line)));
  return sections.length ? h("div", { class: "columns" }, sections) : empty("Nothing is known of you yet.");
}

async function listed(query) {
  const page = await read("persona", query);
  const { facets, awaiting_review: waiting } = page.overview;
  const tab = (label, total, change) => [
    [label, total > 0 && h("small", {}, count(total))],
    { facet: "", show: "", ...change },
  ];
  const menu = [
    tabs("persona", query, [
      tab("to review", waiting),
      tab("with one-off corrections", 0, { show: "passing" }),
      tab("portrait", 0, { show: "portrait" }),
    ]),
    tabs(
      "persona",
      query,
      Object.entries(facets).map(([facet, total]) => tab(words(facet), total, { facet })),
    ),
  ];
  if (query.show === "portrait") return [menu, portrait(page.overview.portrait)];
  return [
    menu,
    page.items.map((each) => (query.facet ? card(each) : proposalCard(each))),
    pager("persona", query, page),
    !page.total && empty(query.facet ? "Nothing is known under this facet." : "Nothing awaits review."),
  ];
}

export async function persona(query) {
  return [
    heading(
      "Persona",
      "How you want things done. A proposal becomes a preference only when you approve it, in any words you like.",
    ),
    await listed(query).catch(failure),
  ];
}
