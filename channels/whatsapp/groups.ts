import type { BinaryNode, GroupMetadata, WASocket } from "baileys";
import { LRUCache } from "lru-cache";
import { unlessAborted } from "../shared/lifetime.ts";

const GROUPS_KEPT = 200;
const METADATA_LASTS_MS = 5 * 60_000;
/** A message that waits is not on disk yet. */
const NAME_TIMEOUT_MS = 2000;

/** What one connection knows of its groups. Asking for the members at every send runs into WhatsApp's rate limit. */
export class Groups {
  readonly #metadata = new LRUCache<string, Promise<GroupMetadata>>({ max: GROUPS_KEPT, ttl: METADATA_LASTS_MS });
  readonly #names = new LRUCache<string, Promise<string | undefined>>({ max: GROUPS_KEPT });

  constructor(private readonly socket: WASocket) {
    // Baileys may hold its own events back, and meanwhile a reply would be encrypted for the old members.
    socket.ws.on("CB:notification,type:w:gp2", ({ attrs }: BinaryNode) => this.#metadata.delete(attrs.from ?? ""));
    socket.ev.on("groups.update", (updates) => {
      for (const { id, subject } of updates) if (id && subject) this.#rename(id, subject);
    });
  }

  metadata(jid: string): Promise<GroupMetadata> {
    const known = this.#metadata.get(jid);
    if (known) return known;
    const asked = this.socket.groupMetadata(jid);
    this.#metadata.set(jid, asked);
    asked.then(
      ({ subject }) => this.#rename(jid, subject),
      () => this.#metadata.delete(jid),
    );
    return asked;
  }

  /** It never rejects, and for one group it resolves in the order of the calls. */
  name(jid: string): Promise<string | undefined> {
    const name =
      this.#names.get(jid) ??
      unlessAborted(AbortSignal.timeout(NAME_TIMEOUT_MS), this.metadata(jid)).then(
        ({ subject }) => subject,
        () => undefined,
      );
    this.#names.set(jid, name);
    return name;
  }

  /** The IDs of its admins, or none if WhatsApp does not say. */
  async admins(jid: string): Promise<string[]> {
    const metadata = await this.metadata(jid).catch(() => undefined);
    const admins = metadata?.participants.filter(({ admin }) => admin) ?? [];
    return admins.flatMap(({ id, lid, phoneNumber }) => [id, lid ?? [], phoneNumber ?? []].flat());
  }

  #rename(jid: string, subject: string): void {
    const earlier = this.#names.get(jid) ?? Promise.resolve();
    this.#names.set(
      jid,
      earlier.then(() => subject),
    );
  }
}
