import type { ChannelRegistry } from "../../channels/registry.ts";
import type { Draft } from "./draft.ts";
import type { Findings } from "./findings.ts";
import { blockOf, formatPath, isBlock, type KeyPath, listOf } from "./key-path.ts";
import { inAccounts } from "./migrations.ts";

// OpenClaw asks a person about its own shell, and forwards those requests by rules that have no keys here. Each such
// setting is either put in terms of ours, or refused with a warning that says what happens in its place.

const isOneOf =
  (...values: unknown[]) =>
  (value: unknown): boolean =>
    values.includes(value);

/** Under `tools`, globally or for an agent: whether a value asks. One that is not known is taken to. */
const EXEC_KEYS: Record<string, (value: unknown) => boolean> = {
  ask: (value) => value !== "off" && value !== false,
  mode: (value) => !isOneOf("full", "deny", "allowlist")(value),
  strictInlineEval: (value) => value !== false,
};

const CODEX_KEYS: Record<string, (value: unknown) => boolean> = {
  "appServer.mode": (value) => value !== "yolo",
  "appServer.approvalPolicy": (value) => value !== "never",
  "codexPlugins.allow_destructive_actions": (value) => value !== true,
  "codexPlugins.plugins.*.allow_destructive_actions": (value) => value !== true,
};

const NO_SUCH_WORK =
  "is refused: what it guards does not run here. To have a tool wait for a person, list it in tools.ask";
const BY_A_PERSON = "is refused: a person answers every request here, never a model";
const inExec = (key: string): string[] => [`tools.exec.${key}`, `agents.entries.*.tools.exec.${key}`];

/** Settings of approvals that have nothing to act on. */
const REFUSED: [patterns: string[], why: string][] = [
  [[...inExec("reviewer"), "plugins.entries.codex.config.appServer.approvalsReviewer"], BY_A_PERSON],
  [inExec("grantExpiryDays"), "is refused: an approval covers one call, so there is no grant to expire"],
  [inExec("approvalRunningNoticeMs"), "is refused: no notice is sent while an approved call runs"],
  [inAccounts("execApprovals.cleanupAfterResolve"), "is refused: a request stays in its chat once it is answered"],
  [["skills.workshop.approvalPolicy", "plugins.entries.file-transfer.config.nodes.*.ask"], NO_SUCH_WORK],
  [["permissionMode", "nonInteractivePermissions"].map((key) => `plugins.entries.acpx.config.${key}`), NO_SUCH_WORK],
];

/** Takes a key out, and with it the blocks that it leaves empty, so that none is reported as ignored. */
function consume(draft: Draft, path: KeyPath, keep = 0): void {
  draft.remove(path);
  const parent = path.slice(0, -1);
  if (parent.length > keep && Object.keys(blockOf(draft.get(parent))).length === 0) consume(draft, parent, keep);
}

/** Commands can only come as tools here, and nothing says which those are. */
function askInPlaceOf(draft: Draft, path: KeyPath, owner: KeyPath, findings: Findings): void {
  const own = [...owner, "tools", "askUnlessReadOnly"];
  if (draft.get(own) !== undefined) return;
  draft.set(own, true);
  const instead = `so every tool that is not read-only needs approval. Set ${formatPath(own)} to choose otherwise`;
  findings.warn(path, `there is no built-in shell here, ${instead}`);
}

function askForTools(draft: Draft, findings: Findings): void {
  const places = [
    ...[[], ...draft.find("agents.entries.*")].map((owner) => ({
      owner,
      block: [...owner, "tools", "exec"],
      keys: EXEC_KEYS,
    })),
    { owner: [], block: ["plugins", "entries", "codex", "config"], keys: CODEX_KEYS },
  ];
  for (const { owner, block, keys } of places) {
    for (const [key, asks] of Object.entries(keys)) {
      for (const path of draft.find(key, block)) {
        if (asks(draft.get(path))) askInPlaceOf(draft, path, owner, findings);
        consume(draft, path, owner.length + 1);
      }
    }
  }
}

function refuseOthers(draft: Draft, findings: Findings): void {
  for (const [patterns, why] of REFUSED) {
    for (const path of patterns.flatMap((pattern) => draft.find(pattern))) {
      if (draft.get(path) !== false) findings.warn(path, why);
      // An agent or an account that has no other key still exists.
      consume(draft, path, Math.max(0, path.lastIndexOf("tools"), path.lastIndexOf("execApprovals")));
    }
  }
}

const isFiltered = ({ agentFilter, sessionFilter }: Record<string, unknown>): boolean =>
  listOf(agentFilter).length + listOf(sessionFilter).length > 0;

const FILTERED = "is refused, because requests cannot be limited to some agents or sessions here";
const NOT_IN_CHAT =
  "is refused: a call's arguments go only to approvers and approvals.targets, never to the chat that asked";

function takeTargets(draft: Draft, findings: Findings): void {
  for (const path of ["approvals.exec", "approvals.plugin"].flatMap((key) => draft.find(key))) {
    const block = blockOf(draft.get(path));
    const { enabled, mode = "session", slack } = block;
    if (isBlock(slack)) findings.warn([...path, "slack"], "is refused: name approvers in approvals.approvers");
    if (enabled === true && mode !== "targets") findings.warn([...path, "mode"], NOT_IN_CHAT);
    const targets = enabled === true && mode !== "session" ? listOf(block.targets) : [];
    if (targets.length > 0 && isFiltered(block)) findings.warn([...path, "targets"], FILTERED);
    else if (targets.length > 0)
      draft.set(["approvals", "targets"], [...listOf(draft.get(["approvals", "targets"])), ...targets]);
    draft.remove(path);
  }
}

/** A channel that names no approvers keeps its owners, as in OpenClaw. */
function takeApprovers(draft: Draft, channels: ChannelRegistry, findings: Findings): void {
  const hasOwn = draft.get(["approvals", "approvers"]) !== undefined;
  const named = new Map<string, unknown[]>();
  for (const path of inAccounts("execApprovals").flatMap((key) => draft.find(key))) {
    const block = blockOf(draft.get(path));
    const [channel, approvers] = [String(path[1]), block.enabled === false ? [] : listOf(block.approvers)];
    if (block.enabled !== false && isOneOf("channel", "both")(block.target))
      findings.warn([...path, "target"], NOT_IN_CHAT);
    const overruled = hasOwn
      ? "is refused, because approvals.approvers is set"
      : isFiltered(block)
        ? FILTERED
        : undefined;
    const isOfOneAccount = path[2] === "accounts" && draft.find(`channels.${channel}.accounts.*`).length > 1;
    const refusal =
      overruled ?? (isOfOneAccount ? "is refused, because an approver here answers for every account" : undefined);
    if (approvers.length > 0 && refusal) findings.warn([...path, "approvers"], refusal);
    else if (approvers.length > 0) named.set(channel, [...(named.get(channel) ?? []), ...approvers]);
    draft.remove(path);
  }
  if (named.size === 0) return;
  const replaced = new Set([...named.keys()].flatMap((channel) => [channel, ...channels.traits(channel).prefixes]));
  const owners = listOf(draft.get(["commands", "ownerAllowFrom"])).filter((entry) => {
    const [prefix = "", id] = String(entry).toLowerCase().split(":");
    return id !== undefined && !replaced.has(prefix);
  });
  // A number that was rounded as it was read is left for the schema to refuse.
  const entryOf = (channel: string, id: unknown): unknown =>
    typeof id === "number" && !Number.isSafeInteger(id) ? id : `${channel}:${String(id).replace(/^(?:[a-z]+:)+/, "")}`;
  draft.set(
    ["approvals", "approvers"],
    [...[...named].flatMap(([channel, ids]) => ids.map((id) => entryOf(channel, id))), ...owners],
  );
}

export function takeApprovalSettings(draft: Draft, channels: ChannelRegistry, findings: Findings): void {
  refuseOthers(draft, findings);
  askForTools(draft, findings);
  takeTargets(draft, findings);
  takeApprovers(draft, channels, findings);
}
