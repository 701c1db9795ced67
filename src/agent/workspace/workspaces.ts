import type { GatewayFiles } from "../../config/gateway-files.ts";
import type { Config } from "../../config/schema.ts";
import { getOrCreate } from "../../config/setting.ts";
import type { Log } from "../../log.ts";
import type { MemorySearch } from "./search.ts";
import { Sightings } from "./sightings.ts";
import type { WorkspaceFacts } from "./workspace.ts";

const MOST_WARNINGS = 1000;

/** What a gateway keeps about its agents' workspaces, through every reload. All of it is in memory. */
export class Workspaces {
  readonly sightings = new Sightings();
  #files: GatewayFiles = { secrets: [], programs: [], commands: [] };
  readonly #searches = new Map<string, MemorySearch>();
  readonly #warned = new Set<string>();

  constructor(
    private readonly stateDir: string,
    private readonly log: Log,
  ) {}

  /** What an earlier config named stays guarded, since it may still hold a credential. */
  guard({ secrets, programs, commands }: GatewayFiles): void {
    this.#files = {
      secrets: [...new Set([...this.#files.secrets, ...secrets])],
      programs: [...new Set([...this.#files.programs, ...programs])],
      commands,
    };
  }

  factsOf({ config, agentId }: { config: Config; agentId: string }): WorkspaceFacts {
    return { config, agentId, stateDir: this.stateDir, files: this.#files };
  }

  async searchOf(root: string): Promise<MemorySearch> {
    const { MemorySearch } = await import("./search.ts");
    return getOrCreate(this.#searches, root, () => new MemorySearch());
  }

  /** A file that grows is not warned of again for each new size. */
  warnOnce(warning: string): void {
    const kind = warning.replace(/ \d+ /g, " ");
    if (this.#warned.has(kind) || this.#warned.size >= MOST_WARNINGS) return;
    this.#warned.add(kind);
    this.log.warn(warning);
  }

  async close(): Promise<void> {
    await Promise.all([...this.#searches.values()].map((search) => search.close()));
  }
}
