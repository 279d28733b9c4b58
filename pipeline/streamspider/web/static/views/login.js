import { post } from "../api.js";
import { h } from "../dom.js";
import { field, form } from "../parts.js";

export function loginView(root, onSuccess) {
  const token = h("input", { type: "password", required: true, autocomplete: "current-password" });
  const messages = h("div.stack");
  const work = () => post("login", { token: token.value }).then(onSuccess);
  root.append(form("form.card.login", { work, messages },
    h("h1", "Log in"),
    field("Token", token, "Whoever runs this crawler has it."),
    messages,
    h("button.primary", "Log in")));
  token.focus();
}
