// The console's frame. The address after # names a view and its parameters, so any view can be linked to.

import { el, errorNotice, fill } from "../dom.js";
import { openPage, showLinks } from "../session.js";
import { documentView, documentsView, quarantineView, userView } from "./access.js";
import { activityView } from "./activity.js";
import { integrityView } from "./integrity.js";
import { overviewView } from "./overview.js";
import { policyView } from "./policy.js";
import { privacyView } from "./privacy.js";
import { requestView } from "./request.js";
import { reviewView, reviewsView } from "./review.js";

// A view is `async (api, parameters) => children`. One with no label has no tab of its own.
const VIEWS = new Map([
  ["overview", { label: "Overview", view: overviewView }],
  ["activity", { label: "Activity", view: activityView }],
  ["request", { tab: "activity", view: requestView }],
  ["reviews", { label: "Review", view: reviewsView }],
  ["review", { tab: "reviews", view: reviewView }],
  ["documents", { label: "Documents", view: documentsView }],
  ["document", { tab: "documents", view: documentView }],
  ["user", { label: "People", view: userView }],
  ["quarantine", { label: "Quarantine", view: quarantineView }],
  ["policy", { label: "Policy", view: policyView }],
  ["privacy", { label: "Erasure", view: privacyView }],
  ["integrity", { label: "Integrity", view: integrityView }],
]);

async function show(api, tabs, pane) {
  const [, asked, query] = location.hash.match(/^#?([^?]*)\??(.*)$/s);
  const name = VIEWS.has(asked) ? asked : "overview";
  const { tab = name, view } = VIEWS.get(name);
  const link = ([key, { label }]) => label && el("a", { href: `#${key}`, "aria-current": key === tab && "page" }, label);
  fill(tabs, [...VIEWS].map(link));
  // Each view draws into an element of its own, so a slow one cannot overwrite its successor.
  const content = el("div.stack.view", { "aria-busy": "true" }, el("p.muted", "Loading…"));
  fill(pane, content);
  fill(content, await view(api, new URLSearchParams(query)).catch(errorNotice));
  content.removeAttribute("aria-busy");
}

const page = await openPage();
if (page) {
  showLinks(page.nav, [["/", "Ask"], ["/console", "Compliance"]]);
  const tabs = el("nav.tabs", { "aria-label": "Console" });
  const pane = el("div.pane");
  fill(document.querySelector("main"), el("div.console", tabs, pane));
  addEventListener("hashchange", () => show(page.api, tabs, pane));
  show(page.api, tabs, pane);
}
