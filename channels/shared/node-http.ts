import { createRequire } from "node:module";

type Http = typeof import("node:http");

const load = createRequire(import.meta.url);

/** Importing node:http as a module reads its `WebSocket`, which loads all of Node's `fetch`: a tenth of start-up. */
export const http = load("node:http") as Http;

export const clientFor = (url: string): Pick<Http, "request"> =>
  url.startsWith("https:") ? (load("node:https") as Http) : http;
