import { type ChannelRegistry, PLATFORMS } from "../../channels/registry.ts";
import type { Draft } from "./draft.ts";
import type { Findings } from "./findings.ts";
import { blockOf, type KeyPath } from "./key-path.ts";
import { inAccounts } from "./migrations.ts";
import { isSecret, keysOf } from "./schema-shapes.ts";

// Values that OpenClaw allows and Chartroom lacks. Each gives way to the nearest one that admits nobody more, and
// unlike a migration it is never written back.

interface StandIn {
  keys: readonly string[];
  values: readonly (string | number | boolean)[];
  actsAs: string | number | boolean;
  /** Ends the warning. */
  effect: string;
  also?: (draft: Draft, block: KeyPath) => void;
}

const VISIBLE_REPLIES = ["messages.visibleReplies", "messages.groupChat.visibleReplies"];

export const STAND_INS: readonly StandIn[] = [
  { keys: VISIBLE_REPLIES, values: [true], actsAs: "automatic", effect: "final answers are posted" },
  { keys: VISIBLE_REPLIES, values: [false], actsAs: "message_tool", effect: "only the tool's messages are posted" },
  {
    keys: ["agents.defaults.thinkingDefault", "agents.entries.*.thinkingDefault"],
    values: ["ultra"],
    actsAs: "max",
    effect: "there are no sub-agents",
  },
  { keys: ["mcp.servers.*.transport"], values: ["http"], actsAs: "streamable-http", effect: "SSE is not tried" },
  {
    keys: ["gateway.reload.mode"],
    values: ["hot", "restart"],
    actsAs: "hybrid",
    effect: "edits apply live, and the gateway never restarts itself",
  },
  {
    keys: ["gateway.auth.mode"],
    values: ["trusted-proxy"],
    actsAs: "token",
    effect: "a proxy's headers are not trusted, and only CHARTROOM_GATEWAY_TOKEN or a generated token lets anyone in",
    // A token in the file was unused in this mode, and must not start to work.
    also: (draft, auth) => draft.remove([...auth, "token"]),
  },
  ...[...PLATFORMS]
    .flatMap(([id, { standIns = [] }]) =>
      standIns.map((standIn) => ({ ...standIn, keys: inAccounts(standIn.key, id) })),
    )
    .sort((a, b) => (a.key < b.key ? -1 : 1)),
];

function replaceValues(draft: Draft, findings: Findings): void {
  for (const { keys, values, actsAs, effect, also } of STAND_INS) {
    for (const path of keys.flatMap((key) => draft.find(key))) {
      const written = values.find((value) => value === draft.get(path));
      if (written === undefined) continue;
      draft.set(path, actsAs);
      also?.(draft, path.slice(0, -1));
      findings.warn(path, `${JSON.stringify(written)} acts as ${JSON.stringify(actsAs)}: ${effect}`);
    }
  }
}

/** Without TLS, the secret would cross the network in the clear. */
function keepToLoopback(draft: Draft, findings: Findings): void {
  const tls = ["gateway", "tls", "enabled"];
  const bind = ["gateway", "bind"];
  if (draft.get(tls) !== true || (draft.get(bind) !== "lan" && draft.get(bind) !== "custom")) return;
  draft.set(bind, "loopback");
  findings.lose(
    tls,
    "the gateway has no TLS, so it listens on loopback only: put a reverse proxy in front of it",
    "Give the certificate to the proxy, and add its address to gateway.controlUi.allowedOrigins.",
  );
}

/** `agents.defaults.models` can give a model a short name, which then serves wherever one is chosen. */
function expandAliases(draft: Draft): void {
  const listed = Object.entries(blockOf(draft.get(["agents", "defaults", "models"])));
  const refs = new Map(listed.map(([ref, entry]) => [blockOf(entry).alias, ref]));
  const choices = ["agents.defaults", "agents.entries.*"].flatMap((agent) =>
    ["model", "model.primary", "compaction.model", "model.fallbacks"].flatMap((key) => draft.find(`${agent}.${key}`)),
  );
  const expand = (name: unknown): unknown => (Array.isArray(name) ? name.map(expand) : (refs.get(name) ?? name));
  for (const path of choices) draft.set(path, expand(draft.get(path)));
}

/** A form that is saved half filled leaves `tokenFile: ""` and the like. An empty credential stays unavailable. */
function dropBlanks(draft: Draft, channels: ChannelRegistry): void {
  for (const { id, settings } of channels.all()) {
    for (const [key, schema] of Object.entries(keysOf(settings)?.named ?? {})) {
      const path = ["channels", id, key];
      if (/(File|Url|Path|Root|Dir)$/.test(key) && !isSecret(schema) && draft.get(path) === "") draft.remove(path);
    }
  }
}

export function applyStandIns(draft: Draft, channels: ChannelRegistry, findings: Findings): void {
  replaceValues(draft, findings);
  keepToLoopback(draft, findings);
  expandAliases(draft);
  dropBlanks(draft, channels);
}
