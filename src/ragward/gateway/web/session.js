// The top bar and the sign-in card, which every page shares.

import { Api } from "./api.js";
import { el, errorNotice, fill, notice } from "./dom.js";

/**
 * Draw the top bar and resolve to `{api, user, name, demo, nav}`. If nobody is signed in, draw the sign-in card
 * in <main> and resolve to null. A page that acts as the demo's people by itself passes `actsAsPersonas`.
 */
export async function openPage({ actsAsPersonas = false } = {}) {
  const main = document.querySelector("main");
  const nav = el("nav", { "aria-label": "Pages" });
  const bar = el("header.topbar", el("a.brand", { href: "/" }, logo(26), "Ragward"), nav);
  document.body.prepend(bar);
  let state;
  try {
    state = await new Api().get("/auth/session");
  } catch (error) {
    fill(main, card(errorNotice(error)));
    return null;
  }
  const api = new Api({ csrfToken: state.csrf_token });
  if (state.demo && actsAsPersonas) {
    bar.append(el("span.muted.small.push", "Demo · all people and documents are made up"));
  } else if (state.name) {
    const button = el("button.button", { onclick: () => signOut(api, main) }, "Sign out");
    bar.append(el("div.row.push", el("span.muted.small.text", state.name), button));
  } else {
    fill(main, card(state.problem && notice("warn", "alert", state.problem), waysToSignIn(state)));
    return null;
  }
  return { api, user: state.user, name: state.name, demo: state.demo, nav };
}

/** Fill the top bar's `nav` from `[[href, label], ...]`. */
export function showLinks(nav, links) {
  fill(nav, links.map(([href, label]) => el("a", { href, "aria-current": href === location.pathname && "page" }, label)));
}

export function logo(size) {
  return el("img", { src: "/static/logo.svg", alt: "", width: size, height: size });
}

function card(...children) {
  return el("section.card.stack.sign-in", logo(40), el("h1", "Sign in to Ragward"), children);
}

function waysToSignIn({ method, demo }) {
  const outcome = el("div");
  const signIn = async (token) => {
    try {
      await new Api({ token }).post("/auth/session");
      location.reload();
    } catch (error) {
      fill(outcome, errorNotice(error));
    }
  };
  if (demo) return [personaButtons(demo.personas, signIn), outcome];
  if (method === "token") return [tokenForm(signIn), outcome];
  if (method === "provider") {
    const next = encodeURIComponent(location.pathname + location.search + location.hash);
    return [
      el("p.muted", "Answers come only from the documents that you may read."),
      el("a.button.primary", { href: `/auth/login?next=${next}` }, "Sign in with your company account"),
    ];
  }
  return notice("info", "info", "Browser sign-in is off. The operator turns it on with ", el("code", "[oidc] client_id"), ".");
}

function personaButtons(personas, signIn) {
  return personas.map(({ name, title, token }) =>
    el("button.button", { onclick: () => signIn(token) }, name, el("span.muted.small", title)),
  );
}

function tokenForm(signIn) {
  const input = el("input", { type: "password", required: true, autocomplete: "off" });
  const onsubmit = (event) => {
    event.preventDefault();
    signIn(input.value.replace(/[^\w.-]/g, "")); // a terminal adds line breaks to a long token
  };
  return el(
    "form.stack",
    { onsubmit },
    el("p.muted", "Run ", el("code", "ragward token --user NAME"), " in the workspace and paste what it prints."),
    el("label.field", "Token", input),
    el("button.button.primary", "Sign in"),
  );
}

async function signOut(api, main) {
  try {
    const { next } = await api.json("DELETE", "/auth/session");
    location.assign(next);
  } catch (error) {
    main.prepend(errorNotice(error));
  }
}
