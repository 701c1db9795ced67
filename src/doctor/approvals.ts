import { reachApprovers } from "../agent/tasks/approvers.ts";
import { formatPath, isBlock, type KeyPath, listOf } from "../config/key-path.ts";
import { matchesGlob } from "../glob.ts";
import type { Installation } from "../installation.ts";
import { Bans } from "../rules/access/bans.ts";
import { approversOf, takesDirect } from "../rules/people.ts";
import type { Finding } from "./finding.ts";
import { storedBlocks, storedOwners } from "./storage.ts";

type Block = Record<string, unknown>;

function blocksIn(value: unknown, path: KeyPath = []): { path: KeyPath; block: Block }[] {
  if (!isBlock(value)) return [];
  return [{ path, block: value }, ...Object.entries(value).flatMap(([key, inner]) => blocksIn(inner, [...path, key]))];
}

function needsPerson(block: Block): boolean {
  const { ask, askUnlessReadOnly, reviewReplies, allow, alsoAllow, defaultToolsApprovalMode = "approve" } = block;
  const handsOff = [...listOf(allow), ...listOf(alsoAllow)].includes("handoff");
  const asks = listOf(ask).length > 0 || askUnlessReadOnly === true || defaultToolsApprovalMode !== "approve";
  return asks || reviewReplies === true || handsOff;
}

/** Patterns under `ask` that share no tool with the `allow` list beside them. A group may hold any tool. */
function idlePatterns({ ask, allow }: Block): string[] {
  const [asked = [], allowed = []] = [ask, allow].map((list) => listOf(list).map(String));
  const isGroup = (pattern: string): boolean => /^group:|^bundle-mcp$/.test(pattern);
  const overlap = (a: string, b: string): boolean => isGroup(a) || isGroup(b) || matchesGlob(a, b) || matchesGlob(b, a);
  return allowed.length === 0 ? [] : asked.filter((pattern) => !allowed.some((other) => overlap(pattern, other)));
}

const warning = (problem: string, fix: string): Finding => ({ severity: "warning", check: "access", problem, fix });

/** Whether somebody would hear of what waits for a person, and could answer. */
export function checkApprovals({ config, registry, env, stateDir }: Installation): Finding[] {
  const { agents, tools, channels, mcp } = config;
  const blocks = blocksIn({ agents, tools, channels, mcp });
  if (!blocks.some(({ block }) => needsPerson(block))) return [];
  const owners = (): string[] => storedOwners(stateDir);
  const { key } = approversOf(config, owners);
  const bans = new Bans(config, registry, storedBlocks(stateDir));
  const { addresses, problems } = reachApprovers({ config, channels: registry, env, bans }, owners);
  const unheard = new Set(addresses.filter((address) => !takesDirect(config, address)).map(({ channel }) => channel));
  return [
    ...problems.map((problem) => warning(`The approver ${problem}`, `Correct ${key}, or set that channel up.`)),
    ...(addresses.length + problems.length === 0
      ? [
          warning(
            "Nobody is told in a chat of an approval, draft or handoff that waits.",
            `Add "<channel>:<id>" to ${key}, or watch the console's Inbox.`,
          ),
        ]
      : []),
    ...[...unheard].map((channel) =>
      warning(
        `An approver cannot answer in a direct chat on ${channel}, whose dmPolicy is "disabled".`,
        'Set it to "allowlist". Approvers need not be on the list.',
      ),
    ),
    ...blocks.flatMap(({ path, block }) =>
      idlePatterns(block).map((pattern) =>
        warning(
          `${formatPath([...path, "ask"])} has "${pattern}", which the allow list beside it leaves out.`,
          "Add it to allow too: ask allows nothing by itself.",
        ),
      ),
    ),
  ];
}
