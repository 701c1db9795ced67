import { join } from "node:path";
import { agentConfig } from "../../config/agents.ts";
import { isInside, workspaceDir } from "../../config/paths.ts";
import { firstSet, getOrCreate, oncePer, type Setting } from "../../config/setting.ts";
import { INSTRUCTIONS, PRIVATE_FILES, SHARED_FILES } from "../../config/workspace-files.ts";
import { UserError } from "../../errors.ts";
import { realOf, settledVersion, statsOf, versionOf } from "./disk.ts";
import { shorten } from "./shorten.ts";
import { digestOfFile } from "./sightings.ts";
import { causeOf, decode, readBytes, withLineFeeds } from "./text.ts";
import { REFUSALS, Workspace, type WorkspaceFacts } from "./workspace.ts";

const FILE_CHARS = 20_000;
const TOTAL_CHARS = 60_000;
const USER_CHARS = 4000;
/** With less room than this, a file is left out. */
const LEAST_CHARS = 64;

interface Content {
  real: string;
  text: string;
  digest: string;
  isLossy?: true;
}

export interface PromptFile extends Pick<Content, "real" | "digest"> {
  name: string;
  /** Empty if there was no room for it. */
  text: string;
  isCut: boolean;
}

export interface PromptFiles {
  files: PromptFile[];
  /** There is a workspace, and the config lets its files be given. */
  hasFolder: boolean;
  /** For the operator. Each is a problem and then its fix. */
  warnings: string[];
}

interface Limit extends Setting<number> {
  fix: string;
}

type Agent = Pick<WorkspaceFacts, "config" | "agentId">;

function limitOf(
  { config, agentId }: Agent,
  name: "bootstrapMaxChars" | "bootstrapTotalMaxChars",
  unset: number,
): Limit {
  const own = [`agents.entries.${agentId}.${name}`, agentConfig(config, agentId)[name]] as const;
  const { value, key } = firstSet([own, [`agents.defaults.${name}`, config.agents?.defaults?.[name]]], unset);
  return { value, key, fix: `Shorten it, or raise ${key}` };
}

/** Each request is made afresh, so under `continuation-skip` a turn without the files would have no persona. */
export const injectsFiles = ({ config, agentId }: Agent): boolean =>
  (agentConfig(config, agentId).contextInjection ?? config.agents?.defaults?.contextInjection) !== "never";

/** By path, for as long as a config is in force. */
const cached = oncePer((_config: object) => new Map<string, { version?: string; content?: Content }>());
const shortened = oncePer((_content: Content) => new Map<number, string>());

/** The real path of a file that is a link, or has other names. */
function followed(facts: WorkspaceFacts, path: string, name: string): string {
  const workspace = new Workspace(facts);
  const real = realOf(path);
  // Release 0.1.0 followed a link to instructions that are kept elsewhere.
  const isOutside = name !== INSTRUCTIONS && !isInside(workspace.root, real);
  const refusal = isOutside ? "outside" : workspace.secrecyOf(path, PRIVATE_FILES.includes(name), real);
  if (refusal) throw new UserError(`it is a link to a file that ${REFUSALS[refusal]}`);
  return real;
}

/** Nothing if there is no such file. */
function contentOf(facts: WorkspaceFacts, path: string, name: string): Content | undefined {
  const stats = statsOf(path);
  if (!stats) return undefined;
  const last = getOrCreate(cached(facts.config), path, () => ({}));
  // A new hard link changes the version too.
  if (last.version === versionOf(stats)) return last.content;
  const isLink = stats.isSymbolicLink() || (stats.isFile() && stats.nlink > 1);
  const target = isLink ? followed(facts, path, name) : path;
  const current = isLink ? statsOf(target) : stats;
  if (last.version === versionOf(current)) return last.content;
  const bytes = readBytes(target);
  const decoded = decode(bytes);
  if (!decoded) throw new UserError("it is not text");
  const text = withLineFeeds(decoded.text).trim();
  last.content = { real: realOf(target), text, digest: digestOfFile(bytes), isLossy: decoded.isLossy };
  last.version = current && settledVersion(current);
  return last.content;
}

function within(content: Content, name: string, limit: number): string {
  if (content.text.length <= limit) return content.text;
  return getOrCreate(shortened(content), limit, () => shorten(content.text, limit, name === INSTRUCTIONS));
}

/** The files for a system prompt, in its order. `windowChars` is what the model has room for. It never throws for a file. */
export function promptFiles(facts: WorkspaceFacts, isPrivate: boolean, windowChars = Infinity): PromptFiles {
  const dir = workspaceDir(facts.config, facts.stateDir, facts.agentId);
  const found: PromptFiles = { files: [], warnings: [], hasFolder: injectsFiles(facts) && statsOf(dir) !== undefined };
  if (!found.hasFolder) return found;
  const each = limitOf(facts, "bootstrapMaxChars", FILE_CHARS);
  const total = limitOf(facts, "bootstrapTotalMaxChars", TOTAL_CHARS);
  const user = { value: USER_CHARS, key: "its own fixed limit", fix: "Move some of it to MEMORY.md" };
  const window = { value: windowChars, key: "the model's context window", fix: "Shorten it, or use a larger model" };
  let used = 0;

  for (const name of isPrivate ? [...SHARED_FILES, ...PRIVATE_FILES] : SHARED_FILES) {
    const path = join(dir, name);
    let content: Content | undefined;
    try {
      content = contentOf(facts, path, name);
    } catch (error) {
      found.warnings.push(
        `${path} is left out of the prompt, because ${causeOf(error)}. Put a readable text file there.`,
      );
    }
    if (!content?.text) continue;
    if (content.isLossy)
      found.warnings.push(`${path} is not UTF-8, so some of its characters are lost. Save it as UTF-8.`);
    const shared = (name === INSTRUCTIONS ? [total] : [total, window]).map((limit) => {
      const left = limit.value - used;
      return { ...limit, value: used > 0 && left < LEAST_CHARS ? 0 : left };
    });
    const limit = [...(name === "USER.md" ? [user] : []), ...shared].reduce(
      (a, b) => (b.value < a.value ? b : a),
      each,
    );
    const text = limit.value > 0 ? within(content, name, limit.value) : "";
    const isCut = content.text.length > limit.value;
    if (isCut) {
      const kept = limit.value > 0 ? `only ${limit.value}` : "none";
      const problem = `${path} has ${content.text.length} characters, and the model is given ${kept} of them`;
      found.warnings.push(`${problem} (${limit.key}). ${limit.fix}.`);
    }
    used += text.length;
    found.files.push({ name, text, isCut, real: content.real, digest: content.digest });
  }
  return found;
}
