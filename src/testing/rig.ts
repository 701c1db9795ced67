import assert from "node:assert/strict";
import { mkdtempSync, rmSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { ChannelRegistry } from "../../channels/registry.ts";
import type { Fate } from "../../machines/fate.ts";
import type { Model } from "../agent/models/model.ts";
import { parseConfig } from "../config/parse.ts";
import { Gateway } from "../gateway.ts";
import { createLog } from "../log.ts";
import type { ChannelHealth } from "../connections/connection.ts";
import { type Server, startServer } from "../server/server.ts";
import type { ContractPeer, ContractSubject } from "./peer.ts";
import { createScriptedModel, type ScriptedReply } from "./scripted-model.ts";
import { Wiretap } from "./wiretap.ts";

const ADMIT_EVERYONE = { dmPolicy: "open", allowFrom: ["*"], streaming: { mode: "off" } };
const LOG_LINES_SHOWN = 12;

/** The real gateway on a state directory of its own, between a peer and a model that gives prepared answers. */
export class Rig {
  readonly wiretap = new Wiretap();
  /** The newest message of each request to the model, as JSON. */
  readonly prompts: string[] = [];
  /** What the model says next. Without any, it says `answer <n>` to its nth request. */
  readonly answers: (ScriptedReply | Promise<ScriptedReply>)[] = [];
  /** All the messages of the last request, as JSON. */
  conversation = "";
  readonly fates: Fate[] = [];
  readonly logLines: string[] = [];
  readonly #stateDir = mkdtempSync(join(tmpdir(), "chartroom-contract-"));
  #peer: ContractPeer | undefined;
  #gateway: Gateway | undefined;
  #server: Server | undefined;
  #port = 0;

  private constructor(readonly subject: ContractSubject) {}

  static async use(subject: ContractSubject, work: (rig: Rig, peer: ContractPeer) => Promise<void>): Promise<void> {
    const rig = new Rig(subject);
    try {
      rig.#peer = await subject.startPeer({ gatewayUrl: () => `http://127.0.0.1:${rig.#port}` });
      await work(rig, rig.#peer);
    } finally {
      await rig.crash();
      await rig.#peer?.close();
      rmSync(rig.#stateDir, { recursive: true, force: true });
    }
  }

  get health(): ChannelHealth | undefined {
    const { channels = {} } = this.#gateway?.live.getSnapshot().context ?? {};
    return Object.values(channels).find(({ channel }) => channel === this.subject.definition.id);
  }

  /** `overrides` are keys of the channel, and `others` those beside `channels`. */
  async start(overrides?: Record<string, unknown>, others?: Record<string, unknown>): Promise<void> {
    const definition = this.wiretap.around(this.subject.definition);
    const channels = { [definition.id]: { ...ADMIT_EVERYONE, ...this.#peer?.settings, ...overrides } };
    const raw = { guests: { sendFrom: ["."] }, ...others, commands: { allowFrom: { "*": ["*"] } }, channels };
    const { config, env } = parseConfig(raw, { channels: new ChannelRegistry([definition]), env: this.#peer?.env });
    const model = this.#model();
    const gateway = (this.#gateway = new Gateway({
      config,
      env,
      stateDir: this.#stateDir,
      channels: [definition],
      runtime: { candidates: () => [model] },
      log: createLog({ level: "debug", secrets: [], destination: { write: (line) => this.logLines.push(line) } }),
    }));
    gateway.feed.on("fate", ({ verdict }) => this.fates.push(verdict.fate));
    const listener = { host: "127.0.0.1", port: 0, auth: { mode: "none" } } as const;
    this.#server = await startServer({ gateway, listener, assetsDir: this.#stateDir, usesDemo: () => false });
    this.#port = this.#server.port;
    await gateway.start();
  }

  async connect(others?: Record<string, unknown>, overrides?: Record<string, unknown>): Promise<void> {
    await this.start(overrides, others);
    await this.until("the account to connect", () => this.health?.state === "connected");
  }

  /** Ends the gateway without finishing anything. */
  async crash(): Promise<void> {
    const running = [this.#server, this.#gateway];
    this.#server = this.#gateway = undefined;
    for (const part of running) await part?.close();
  }

  async putInWorkspace(name: string, bytes: Uint8Array): Promise<void> {
    assert.ok(this.#gateway, "the gateway is running");
    const workspace = this.#gateway.setups.current.workspaceOf("main");
    await mkdir(workspace, { recursive: true });
    await writeFile(join(workspace, name), bytes);
  }

  count(fate: Fate): number {
    return this.fates.filter((reached) => reached === fate).length;
  }

  async until(what: string, hasHappened: () => boolean | Promise<boolean>): Promise<void> {
    const deadline = Date.now() + (this.subject.patienceMs ?? 10_000);
    while (!(await hasHappened())) {
      if (Date.now() > deadline) {
        const log = this.logLines.slice(-LOG_LINES_SHOWN).join("");
        assert.fail(`Gave up waiting for ${what}. Fates so far: ${this.fates.join(", ") || "none"}. Log:\n${log}`);
      }
      await sleep(5);
    }
  }

  #model(): Model {
    const model = createScriptedModel({ provider: "contract", id: "prepared", contextTokens: 1_000_000 });
    model.script = ({ messages }) => {
      this.conversation = JSON.stringify(messages);
      const serial = this.prompts.push(JSON.stringify(messages.at(-1)));
      return this.answers.shift() ?? `answer ${serial}`;
    };
    return model;
  }
}
