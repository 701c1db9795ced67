import { join } from "node:path";
import { entriesOf, statsOf } from "../agent/workspace/disk.ts";
import { injectsFiles, promptFiles } from "../agent/workspace/prompt-files.ts";
import { HOW_TO_OWN, unownedMemory } from "../agent/workspace/unowned.ts";
import { enabledAccounts } from "../config/accounts.ts";
import { agentIds } from "../config/agents.ts";
import { openClawsWorkspace, workspaceDir } from "../config/paths.ts";
import { idOnChannel } from "../config/sender-ids.ts";
import { PRIVATE_FILES, SHARED_FILES } from "../config/workspace-files.ts";
import type { Installation } from "../installation.ts";
import { ownersOf } from "../rules/people.ts";
import { type Finding, withFix } from "./finding.ts";
import { storedOwners } from "./storage.ts";

const warning = (message: string, check: Finding["check"] = "config"): Finding => ({
  severity: "warning",
  check,
  ...withFix(message, ""),
});

/** Files that OpenClaw has given the model at some time, and what to do with each. */
const UNREAD = new Map([
  ["TOOLS.md", "Move what you need of it into AGENTS.md."],
  ["BOOTSTRAP.md", "To go through its first-run steps, ask the agent to read it. Then delete it."],
]);

function unreadFiles(dir: string): Finding[] {
  return entriesOf(dir).flatMap(({ name }): Finding[] => {
    const path = join(dir, name);
    const problem = `${path} is not given to the model.`;
    const fix = UNREAD.get(name);
    if (fix) return [{ severity: "note", check: "config", problem, fix }];
    const meant = [...SHARED_FILES, ...PRIVATE_FILES].find((known) => known.toLowerCase() === name.toLowerCase());
    // A file system that ignores case gives the same file under both names.
    if (meant === undefined || statsOf(join(dir, meant))?.ino === statsOf(path)?.ino) return [];
    return [warning(`${problem} Move its text into ${meant}, with that very spelling.`)];
  });
}

function checkPlace({ config, stateDir }: Installation, agentId: string): Finding[] {
  const [used, other] = [workspaceDir(config, stateDir, agentId), openClawsWorkspace(config, stateDir, agentId)];
  if (other === undefined || other === used) return [];
  const problem = `The agent ${agentId} uses ${used}, and not the persona and memory that OpenClaw kept in ${other}.`;
  const fix = `Move those files, or set agents.entries.${agentId}.workspace to the folder that you want.`;
  return [{ severity: "warning", check: "config", problem, fix }];
}

function checkOwners({ config, registry, env, stateDir }: Installation, dirs: readonly string[]): Finding[] {
  const accounts = enabledAccounts(config, registry, env);
  const isOwned = ownersOf(config, () => storedOwners(stateDir)).some((owner) =>
    accounts.some(({ channel }) => idOnChannel(owner, channel, registry.traits(channel))),
  );
  if (isOwned || accounts.length === 0) return [];
  const unused = dirs.flatMap((dir) => unownedMemory(dir) ?? []).map((message) => warning(message, "access"));
  // Whoever is listed never pairs, and so is not made an owner by that.
  const listsSomeone = accounts.some((account) => account.get("allowFrom").value?.some((entry) => entry !== "*"));
  if (unused.length > 0 || !listsSomeone) return unused;
  const problem = "Nobody is an owner, so only in WebChat can an agent remember anything beyond a conversation.";
  return [{ severity: "note", check: "access", problem, fix: HOW_TO_OWN }];
}

function checkSharing({ config }: Installation, dirs: readonly string[]): Finding[] {
  if (!config.cluster) return [];
  const problem = `Each gateway of a cluster reads and writes its own workspace (${dirs.join(", ")}), so the others lack what one remembers.`;
  const fix = "Put the workspace on a disk that all gateways share, if it is not on one.";
  return [{ severity: "note", check: "storage", problem, fix }];
}

/** What of the agents' workspaces does not reach the model, and why. It writes nothing. */
export function checkWorkspaces(installation: Installation): Finding[] {
  const { config, stateDir, gatewayFiles: files } = installation;
  const agents = agentIds(config).map((agentId) => ({ config, stateDir, agentId, files }));
  const dirOf = ({ agentId }: { agentId: string }): string => workspaceDir(config, stateDir, agentId);
  const dirs = [...new Set(agents.map(dirOf))];
  return [
    ...agents.flatMap((agent) => promptFiles(agent, true).warnings).map((message) => warning(message)),
    ...agents.filter(injectsFiles).map(dirOf).flatMap(unreadFiles),
    ...agents.flatMap(({ agentId }) => checkPlace(installation, agentId)),
    ...checkOwners(installation, dirs),
    ...checkSharing(installation, dirs),
  ];
}
