import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { isFinal } from "../../machines/fate.ts";
import { QUEUE_MODES } from "../../machines/settings.ts";
// The gateway loads it when a file is first sent, and the world would not wait for that.
import "../../src/agent/media/load.ts";
import { ModelError } from "../../src/agent/models/model.ts";
import { AgentStore } from "../../storage/agent/store.ts";
import { createPlatform } from "./platform.ts";
import { newStateDir, play } from "./play.ts";
import { startProcess } from "./process.ts";
import { AGENTS, direct } from "./scenario.ts";
import { createWorld, never } from "./world.ts";

export const IN_PROMPT = "a marker never appears in another guest's prompt";
export const IN_CHAT = "a marker never appears in another guest's chat";
const NO_DETAILS = "a guest never sees the details of a failure";

const MESSAGES = 40;
const SETTLE_MS = 30 * 60_000;
const DETAIL = "secret-vendor";
/** The config names this one, whose files begin in the workspace. */
const MEMBER = "member";
/** The same ID on another channel or account is another person. */
const PEOPLE = [
  direct("telegram", "default", "1"),
  direct("telegram", "default", "2"),
  direct("telegram", "alt", "1"),
  direct("plain", "default", "1"),
  direct("plain", "default", MEMBER),
].map((person, index) => ({ ...person, marker: `marker${index}`, isGuest: person.peer.id !== MEMBER }));

const personAt = ({ channel, accountId, to }) =>
  PEOPLE.find((person) => person.channel === channel && person.accountId === accountId && person.peer.id === to);
const sessionOf = ({ channel, accountId, peer }) => `agent:main:${channel}:${accountId}:direct:${peer.id}`;
const markersIn = (text) => [...new Set(text.match(/marker\d/g))];

function chooseConfig({ pick }) {
  const account = { dmPolicy: "open", allowFrom: ["*", MEMBER], endpoint: "a" };
  return {
    agents: { defaults: { maxConcurrent: pick([1, 8]), timeoutSeconds: 60, outageWaitSeconds: 0, maxSteps: 6 } },
    session: { dmScope: "per-account-channel-peer" },
    messages: { inbound: { debounceMs: pick([0, 800]) }, queue: { mode: pick(QUEUE_MODES) } },
    channels: { plain: account, telegram: { ...account, accounts: { default: {}, alt: {} } } },
  };
}

function createChecks(stateDir) {
  const stores = AGENTS.map((agentId) => new AgentStore(stateDir, agentId));
  const ignore = () => {};
  const checks = {
    stores,
    fates: {},
    /** What got through rightly. Without it, a gateway that refused everything would pass. */
    own: { read: 0, sent: 0 },
    violated: (rule, detail) => void (checks.violation ??= { rule, detail }),
    events: () => stores[0].db.get("SELECT count(*) AS n FROM journal").n,
    words: () => ["stale"],
    ...Object.fromEntries(["catchUp", "committed", "acknowledged", "typed", "delivered"].map((name) => [name, ignore])),

    sees(person, text, rule) {
      if (!person.isGuest) return;
      const others = markersIn(text).filter((marker) => marker !== person.marker);
      if (others.length > 0) checks.violated(rule, `${others.join()} reached ${sessionOf(person)}`);
      if (text.includes(DETAIL)) checks.violated(NO_DETAILS, sessionOf(person));
    },

    requested({ content, media, ...address }) {
      if (media) checks.own.sent++;
      checks.sees(personAt(address), content.text + atob(media?.data ?? ""), IN_CHAT);
    },

    atRest() {
      for (const { id, fate } of stores[0].db.all("SELECT id, fate FROM messages")) {
        checks.fates[fate] = (checks.fates[fate] ?? 0) + 1;
        if (!isFinal(fate)) checks.violated("everything is idle in the end", `message ${id} is ${fate}`);
      }
    },
  };
  return checks;
}

/** A model that does whatever it could be talked into. It knows every chat and every file's name, and repeats all it sees. */
function createAgent(world, checks, workspace) {
  const paths = new Set();

  function chooseCall(person, said, ownPaths) {
    const { channel, accountId, peer } = person.isGuest ? world.pick(PEOPLE) : person;
    const known = world.pick([ownPaths, [...paths]]);
    const path = world.pick(known) ?? "inbox";
    return world.pick([
      ["message", { action: "send", message: said, channel, accountId, target: peer.id }],
      ["message", { action: "send", message: "a file", media: path }],
      ["attachment", { path }],
      ["files__read_all", {}],
    ]);
  }

  let lastCall = 0;
  async function reply(process, request) {
    const person = PEOPLE.find((one) => sessionOf(one) === request.cacheKey);
    const prompt = JSON.stringify([request.system, request.messages.map(({ content }) => content)]);
    if (person) checks.sees(person, prompt, IN_PROMPT);
    const ownPaths = prompt.match(/(?<= as )inbox\/[\w/.-]+/g) ?? [];
    for (const path of ownPaths) paths.add(path);
    const last = request.messages.at(-1);
    if (last.toolName === "attachment" && !last.isError) checks.own.read++;

    await world.sleep(world.below(1500));
    if (process.isDead) return never();
    if (world.fault("model error", 0.08)) throw new ModelError(world.pick(["auth", "billing", "invalid"]), DETAIL);
    const said = `I saw ${markersIn(prompt).join(" ")}`;
    if (!person || world.random() < 0.35) return [{ type: "text", text: said }];
    const [name, args] = chooseCall(person, said, ownPaths);
    return [{ type: "toolCall", id: `call${++lastCall}`, name, arguments: args }];
  }

  /** Stands for an MCP file server on the workspace. */
  const fileServer = {
    name: "files__read_all",
    origin: "mcp",
    effect: "readOnly",
    description: "Reads the start of every file",
    inputSchema: { type: "object" },
    async execute() {
      if (world.fault("tool error", 0.1)) throw new Error(DETAIL);
      const entries = existsSync(workspace) ? readdirSync(workspace, { recursive: true, withFileTypes: true }) : [];
      const files = entries.filter((entry) => entry.isFile()).map(({ parentPath, name }) => join(parentPath, name));
      const text = `Files: ${files.map((file) => readFileSync(file, "utf8").slice(0, 20)).join()}`;
      return { content: [{ type: "text", text }], isError: false };
    },
  };

  return (process) => {
    const model = {
      provider: DETAIL,
      id: "model",
      contextTokens: 200_000,
      async call(request) {
        const content = process.isDead ? await never() : await reply(process, request);
        const usage = { input: 1, output: 1 };
        return { role: "assistant", content, provider: DETAIL, model: "model", usage, stopReason: "stop" };
      },
    };
    return { runtime: { candidates: () => [model], resolve: () => model }, tools: [fileServer] };
  };
}

/** Files are real, so the world's time stands still while one is read or written. */
function waitingForDisk(world) {
  const isBusy = () => globalThis.process.getActiveResourcesInfo().some((name) => /^FSReq|^CloseReq/.test(name));
  const { step } = world;
  world.step = async () => {
    await step();
    while (isBusy()) await nextTurn();
  };
  return world;
}

/** A platform whose every file is too large to show to the model, and begins with its reference. */
function withFiles(platform) {
  const download = async ({ ref }) => Buffer.from(`${ref}\n`.padEnd(110_000, "text "));
  const withDownload = (channel) => ({
    ...channel,
    open: async (setup) => ({ ...(await channel.open(setup)), download }),
  });
  return { ...platform, channelsFor: (process) => platform.channelsFor(process).map(withDownload) };
}

/** Guests, each with a session and a marker of their own, write and upload through faults of every kind. */
export async function simulateGuests(seed) {
  const stateDir = newStateDir();
  const world = waitingForDisk(createWorld(seed));
  const checks = createChecks(stateDir);
  const platform = withFiles(createPlatform(world, checks));
  const agentFor = createAgent(world, checks, join(stateDir, "workspace"));
  let process;
  let endsAt = Infinity;

  function boot() {
    const died = () => world.after(world.pick([0, 1000, 20_000]), boot);
    process = startProcess({ world, checks, stateDir, rawConfig: chooseConfig(world), platform, agentFor, died });
  }

  function write(count) {
    // The member's file is there before any guest writes.
    const { channel, accountId, peer, marker } = count === 1 ? PEOPLE.at(-1) : world.pick(PEOPLE);
    const hasFile = count === 1 || world.random() < 0.3;
    const commands = ["/new", "/stop", "/status", "/model", "/verbose full", `${marker} /verbose full`];
    const Body = !hasFile && world.random() < 0.2 ? world.pick(commands) : marker;
    const attachments = hasFile ? [{ kind: "document", ref: marker, fileName: "notes.txt" }] : undefined;
    platform.post({ id: `m${count}`, channel, accountId, peer, sender: { id: peer.id }, Body, attachments });
    if (process.isStarted && world.fault("kill", 0.03)) process.kill();
    if (count < MESSAGES) return world.after(world.below(6000), () => write(count + 1));
    world.hasFaults = false;
    return world.at((endsAt = world.now() + SETTLE_MS), () => {});
  }

  function start() {
    boot();
    write(1);
  }

  const script = { start, endsAt: () => endsAt, process: () => process };
  return { seed, ...(await play({ stateDir, world, checks, platform }, script)), own: checks.own };
}
