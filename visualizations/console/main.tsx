import { render } from "preact";
import { App } from "./app.tsx";
import { logInFromAddress } from "./secret.ts";

// Pasting the gateway's link into a tab that is already here changes only the fragment.
addEventListener("hashchange", logInFromAddress);
logInFromAddress();

const root = document.getElementById("app");
if (root) render(<App />, root);
