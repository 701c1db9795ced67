import type { Stats } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { BUILT_IN_CHANNELS } from "../../../channels/built-in.ts";
import { type GatewayFiles, isScript } from "../../config/gateway-files.ts";
import { holdsAny } from "../../config/paths.ts";
import { getOrCreate } from "../../config/setting.ts";
import { entriesOf, folded, isLinkedBelow, namesWithin, realOf, stepsBelow } from "./disk.ts";

const oneOf = (patterns: string): RegExp => new RegExp(`^(?:${patterns.trim().split(/\s+/).join("|")})$`);

/** What Chartroom or OpenClaw keeps at the top of a state directory. */
const IN_STATE = oneOf(String.raw`
  credentials agents state identity devices nodes secrets cron logs sessions plugins extensions hooks npm
  backups browser sandbox(?:es)? (?:session-)?delivery-queue agent settings service-env github-profiles push setup-code
  ${BUILT_IN_CHANNELS.map(({ id }) => id).join(" ")} matrix acp audit subagents transcripts trajectory-exports qmd plugin-state fleet node-.*
  debug-proxy secret-egress-proxy migration update-.* tmp cache locks bin tools runtime completions
  before-.* replaced-.* gateway(?:\..*)? \..* .*\.(?:json[5l]?|key|pem|damaged)(?:[.~-].*)?`);
/** Wherever they are. */
const ANYWHERE = oneOf(String.raw`
  \.git \.ssh \.gnupg \.aws \.kube \.docker \.netrc \.npmrc \.git-credentials node_modules
  \.env(?:rc|[.~].*)? .*\.env(?:[.~]bak.*|\.new|~)? auth-profiles\.json.* gateway\.token
  (?:chartroom|openclaw)\.json.* (?:chartroom|openclaw)[^.]*\.sqlite.*
  .*(?:chartroom|openclaw)-backup.*\.(?:tar(?:\.\w+)?|tgz|zip)`);
const DATABASE = /\.(?:sqlite3?|db)(?:-wal|-shm|-journal)?$/;

/** A copy that an editor or a repair leaves beside a file, or a database's log. */
const BESIDE = /^(?:$|[/\\~]|\.(?!md$)|-(?:wal|shm|journal)$)/;

export const isDatabase = (path: string): boolean => DATABASE.test(folded(path));

const holdsState = (dir: string): boolean =>
  holdsAny(dir, ["chartroom.sqlite"]) || (holdsAny(dir, ["openclaw.json"]) && holdsAny(dir, ["agents", "credentials"]));

export interface Premises {
  /** The real path of the workspace. */
  root: string;
  stateDir: string;
  files: GatewayFiles;
}

/** The settings, credentials, databases and programs that no model may have, even where its workspace holds them. */
export class GuardedFiles {
  readonly #root: string;
  readonly #home = realOf(homedir());
  readonly #stateDirs: string[];
  readonly #secrets: string[];
  readonly #foldedSecrets: string[];
  readonly #programs: string[];
  readonly #commands: string[];
  readonly #copies = new Map<string, boolean>();

  constructor({ root, stateDir, files }: Premises) {
    this.#root = root;
    const others = [".chartroom", ".openclaw"].map((name) => join(this.#home, name));
    this.#stateDirs = [...new Set([stateDir, ...others, ...[root].filter(holdsState)].map((dir) => realOf(dir)))];
    const kept = this.#stateDirs.flatMap((dir) =>
      entriesOf(dir).flatMap(({ name }) => {
        const isKept = IN_STATE.test(folded(name)) || ANYWHERE.test(folded(name)) || isDatabase(name);
        return isKept ? join(dir, name) : [];
      }),
    );
    // Such as a `.env` that is a link to a file with a harmless name.
    const own = entriesOf(root).flatMap((entry) =>
      !entry.isDirectory() && ANYWHERE.test(folded(entry.name)) ? join(root, entry.name) : [],
    );
    // A workspace may have been put in such a folder, and then its own files are no secret.
    this.#secrets = [...new Set([...files.secrets, ...kept, ...own].map((path) => realOf(path)))].filter(
      (path) => !namesWithin(path, root),
    );
    this.#foldedSecrets = this.#secrets.map(folded);
    const inWorkspace = (dirs: string[]): string[] =>
      dirs.map((dir) => realOf(dir)).filter((dir) => namesWithin(root, dir));
    this.#programs = inWorkspace([dirname(fileURLToPath(import.meta.url)), ...files.programs]);
    this.#commands = inWorkspace(files.commands).filter((dir) => dir !== root);
  }

  has(path: string): boolean {
    const inWorkspace = namesWithin(this.#root, path);
    const name = folded(basename(path));
    // A package elsewhere may bring the instructions that the workspace links to.
    const names =
      inWorkspace ??
      folded(path)
        .split(/[/\\]/)
        .filter((one) => one !== "node_modules");
    const file = folded(path);
    return (
      names.some((one) => ANYWHERE.test(one)) ||
      this.#foldedSecrets.some((secret) => file.startsWith(secret) && BESIDE.test(file.slice(secret.length))) ||
      this.#commands.some((dir) => namesWithin(dir, path)) ||
      this.#stateDirs.some((dir) => this.#isState(dir, path)) ||
      stepsBelow(this.#root, path).some((dir) => this.#isCopy(dir)) ||
      (inWorkspace !== undefined && this.#isHiddenInHome(path)) ||
      ((isScript(name) || name === "package.json") && this.#programs.some((dir) => namesWithin(dir, path)))
    );
  }

  /** Whether a file that has several names is one of them under another. */
  hasLinkTo(stats: Stats): boolean {
    return isLinkedBelow(this.#secrets, stats);
  }

  #isState(dir: string, path: string): boolean {
    const [first, second, third] = namesWithin(dir, path) ?? [];
    if (!first) return false;
    if (first === "agents" && second && (third === "agent" || third === "sessions")) return true;
    if (namesWithin(dir, this.#root)?.[0] === first) return false;
    return IN_STATE.test(first) || isDatabase(path);
  }

  /** A backup, or another installation's state directory. */
  #isCopy(dir: string): boolean {
    return getOrCreate(this.#copies, dir, () => !this.#stateDirs.includes(dir) && holdsState(dir));
  }

  /** A shell's start-up files, and every other program's settings and keys. */
  #isHiddenInHome(path: string): boolean {
    return Boolean(namesWithin(this.#root, this.#home) && namesWithin(this.#home, path)?.[0]?.startsWith("."));
  }
}
