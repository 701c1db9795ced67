import { createInterface } from "node:readline";
import { JSONRPCClient, JSONRPCErrorException, type JSONRPCResponse } from "json-rpc-2.0";
import { z } from "zod";
import { ChannelError, type ChannelLog, UnansweredError } from "../contract.ts";
import { startChild } from "../shared/child.ts";
import type { Lifetime } from "../shared/lifetime.ts";
import { expandHome } from "../shared/settings.ts";
import type { IMessageSettings } from "./settings.ts";

const BUSY = -32_000;
const OUTCOME_UNKNOWN = -32_001;
const NO_DATABASE = -32_002;
const SENDS_BLOCKED = -32_004;

const frame = z.looseObject({ method: z.string().optional(), params: z.unknown().optional() });
const delivery = z.object({ retry_safe: z.boolean(), detail: z.string().optional() });

function explain(method: string, { code, message, data }: JSONRPCErrorException): ChannelError {
  const attempt = delivery.safeParse(data).data;
  const detail = attempt?.detail ?? z.string().safeParse(data).data;
  const cause = [code, message, detail].filter(Boolean).join(": ");
  const refusal = `imsg refused ${method} (${cause})`;
  if (code === NO_DATABASE) {
    return new ChannelError("auth", `${refusal}. Check dbPath, and give Full Disk Access to what runs imsg`);
  }
  if (code === OUTCOME_UNKNOWN) return new UnansweredError(`imsg could not confirm ${method} (${cause})`);
  const willPass = code === BUSY || code === SENDS_BLOCKED || (attempt?.retry_safe && !/not found/i.test(refusal));
  return new ChannelError(willPass ? "transient" : "permanent", refusal);
}

/** One `imsg rpc` process, which speaks JSON-RPC a line at a time. */
export class Imsg {
  readonly #client: JSONRPCClient;

  constructor(
    { cliPath = "imsg", dbPath, remoteHost }: IMessageSettings,
    private readonly lifetime: Lifetime,
    log: ChannelLog,
    notified: (method: string, params: unknown) => void,
  ) {
    const database = dbPath === undefined ? [] : ["--db", remoteHost ? dbPath : expandHome(dbPath)];
    const { stdin, stdout } = startChild("imsg", [expandHome(cliPath), "rpc", ...database], lifetime);
    this.#client = new JSONRPCClient((request) => void stdin.write(`${JSON.stringify(request)}\n`));
    createInterface({ input: stdout }).on("line", (line) => {
      if (lifetime.signal.aborted) return;
      try {
        const parsed = frame.parse(JSON.parse(line));
        if (parsed.method === undefined) this.#client.receive(parsed as unknown as JSONRPCResponse);
        else notified(parsed.method, parsed.params);
      } catch (error) {
        log.warn(`Skipped a line from imsg, which could not be read: ${String(error)}`);
      }
    });
  }

  async call(method: string, params: object = {}): Promise<unknown> {
    if (this.lifetime.signal.aborted) throw new ChannelError("transient", "imsg is not running");
    try {
      return await this.lifetime.during<unknown>(this.#client.request(method, params));
    } catch (error) {
      if (!(error instanceof JSONRPCErrorException))
        throw new UnansweredError(`imsg ended before it answered ${method}`);
      const explained = explain(method, error);
      // Only a new process takes sends again.
      if (error.code === SENDS_BLOCKED) this.lifetime.end(explained);
      throw explained;
    }
  }
}
