import type { Stats } from "node:fs";
import { relative, sep } from "node:path";
import { agentIds } from "../../config/agents.ts";
import type { GatewayFiles } from "../../config/gateway-files.ts";
import { isInside, resolvePath, workspaceDir } from "../../config/paths.ts";
import type { Config } from "../../config/schema.ts";
import { UserError } from "../../errors.ts";
import { inboxesOf, isSaved } from "../media/inbox.ts";
import { namesWithin, realOf, statsOf } from "./disk.ts";
import { GuardedFiles, isDatabase } from "./guarded-files.ts";
import { PrivateFiles } from "./private-files.ts";

export interface WorkspaceFacts {
  config: Config;
  stateDir: string;
  agentId: string;
  files: GatewayFiles;
}

/** A file that a turn may use. It need not exist. */
export interface Located {
  real: string;
  /** From the workspace, with forward slashes. */
  name: string;
  stats: Stats | undefined;
}

/** Each ends a sentence about a path. */
export const REFUSALS = {
  outside: "is outside the workspace",
  guarded: "belongs to the settings, credentials, databases or programs of this machine",
  private: "is private: only an owner's direct chat has it",
  received: "is among the files that people sent, which only their own conversation may read",
  linked: "has other names (hard links), which may be outside the workspace",
};

/** In a name from the workspace, which may hold other workspaces. */
export const OPENCLAWS_INBOX = /(?:^|\/)media\/inbound(?:\/|$)/;

export type Refusal = keyof typeof REFUSALS;

/** Says which paths a model may use. It looks at the disk once, so make one for each use. */
export class Workspace {
  readonly dir: string;
  readonly root: string;
  #guarded: GuardedFiles | undefined;
  #private: PrivateFiles | undefined;
  #inboxes: string[] | undefined;

  constructor(readonly facts: WorkspaceFacts) {
    this.dir = workspaceDir(facts.config, facts.stateDir, facts.agentId);
    this.root = realOf(this.dir);
  }

  /** Whether a path, as written or where it leads, is one of the private files. */
  isPrivate(path: string, real = realOf(path)): boolean {
    const { config, stateDir, agentId } = this.facts;
    const dirs = (): string[] => [agentId, ...agentIds(config)].map((id) => workspaceDir(config, stateDir, id));
    const files = (this.#private ??= new PrivateFiles([...new Set(dirs())]));
    const stats = statsOf(real);
    return files.has(path) || files.has(real) || (hasOtherNames(stats) && files.hasLinkTo(stats));
  }

  /** Why a file may be given to nobody, or not to this turn, wherever it is. It is not opened: that would drop a database's locks. */
  secrecyOf(path: string, isPrivate: boolean, real = realOf(path)): "guarded" | "private" | undefined {
    if (!isPrivate && this.isPrivate(path, real)) return "private";
    const guarded = (this.#guarded ??= new GuardedFiles({ ...this.facts, root: this.root }));
    const stats = statsOf(real);
    const written = isInside(this.dir, path) ? resolvePath(`./${relative(this.dir, path)}`, this.root) : real;
    const isGuarded = guarded.has(real) || guarded.has(written) || (hasOtherNames(stats) && guarded.hasLinkTo(stats));
    return isGuarded ? "guarded" : undefined;
  }

  /** The file that a tool may use under that path, or why there is none. */
  find(given: string, isPrivate: boolean): Located | Refusal {
    const path = resolvePath(given, this.dir);
    const real = realOf(path);
    if (!isInside(this.root, real)) return "outside";
    const secrecy = this.secrecyOf(path, isPrivate, real);
    if (secrecy) return secrecy;
    if (isDatabase(real)) return "guarded";
    if (this.#isReceived(real, isPrivate)) return "received";
    const stats = statsOf(real);
    return hasOtherNames(stats) ? "linked" : { real, name: relative(this.root, real).replaceAll(sep, "/"), stats };
  }

  /** The same, and it throws the refusal in words for the model. */
  locate(given: string, isPrivate: boolean): Located {
    const found = this.find(given, isPrivate);
    if (typeof found !== "string") return found;
    // An imported history has the paths of wherever the workspace was then.
    const hint = found === "outside" ? ' Give a path from its top, such as "SOUL.md". Read "." to list it.' : "";
    throw new UserError(`${JSON.stringify(given)} ${REFUSALS[found]}.${hint}`);
  }

  #isReceived(real: string, isPrivate: boolean): boolean {
    const { config, stateDir, agentId } = this.facts;
    this.#inboxes ??= [agentId, ...agentIds(config)]
      .map((id) => inboxesOf(config, stateDir, id))
      .flatMap((inboxes) => [realOf(inboxes.inWorkspace), realOf(inboxes.private)]);
    // OpenClaw's own are not kept by conversation, so they are left to the owners.
    const isOpenClaws = OPENCLAWS_INBOX.test(namesWithin(this.root, real)?.join("/") ?? "");
    return (
      (isOpenClaws && !isPrivate) ||
      namesWithin(realOf(stateDir), real)?.[0] === "media" ||
      this.#inboxes.some((inbox) => isSaved(namesWithin(inbox, real)?.[0] ?? ""))
    );
  }
}

const hasOtherNames = (stats: Stats | undefined): stats is Stats => stats?.isFile() === true && stats.nlink > 1;
