import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import { SSEClientTransport } from "@modelcontextprotocol/sdk/client/sse.js";
import { DEFAULT_INHERITED_ENV_VARS } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import { unfilledInUrl } from "../../config/miswritten.ts";
import type { McpServerConfig } from "../../config/schema.ts";
import { UserError } from "../../errors.ts";
import type { Log } from "../../log.ts";
import { StdioTransport } from "./stdio-transport.ts";

// PATH finds the command. Windows programs cannot open a socket without SYSTEMROOT.
const INHERITED = new Set(["PATH", "SYSTEMROOT"]);

/** The ways to reach a server, in the order to try them. */
export function transportsFor(config: McpServerConfig, log: Log): Transport[] {
  const { command, url, transport, headers = {} } = config;
  if (transport === "stdio" || (transport === undefined && command !== undefined)) return [stdio(config, log)];
  if (url === undefined) throw new UserError(transport ? "it has no url" : "it has neither a command nor a url");
  const unfilled = unfilledInUrl(url);
  if (unfilled) throw new UserError(`its url ${unfilled}`);
  if (!/^https?:/i.test(url) || !URL.canParse(url)) throw new UserError("its url is not an http or https URL");
  const { username, password } = new URL(url);
  if (username || password) throw new UserError("its url holds a login: put that in headers");
  const empty = Object.keys(headers).find((name) => headers[name] === "");
  if (empty) throw new UserError(`headers.${empty} is empty: set the variable or secret that it names`);

  const options = { requestInit: { headers } };
  return [
    ...(transport === "sse" ? [] : [new StreamableHTTPClientTransport(new URL(url), options)]),
    ...(transport === "streamable-http" ? [] : [new SSEClientTransport(new URL(url), options)]),
  ];
}

function stdio({ command, args, env, cwd }: McpServerConfig, log: Log): Transport {
  if (!command) throw new UserError("it has no command");
  // The SDK puts some of our own variables underneath. Node leaves out one whose value is undefined.
  const withheld = DEFAULT_INHERITED_ENV_VARS.filter((name) => !INHERITED.has(name)).map((name) => [name, undefined]);
  const transport = new StdioTransport({
    command,
    args,
    cwd,
    env: { ...(Object.fromEntries(withheld) as Record<string, string>), ...env },
    stderr: "pipe",
  });
  if (transport.stderr instanceof Readable) {
    createInterface({ input: transport.stderr }).on("line", (line) => log.debug({ stderr: line }, "MCP server output"));
  }
  return transport;
}
