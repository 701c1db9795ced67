import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { type AuthenticationCreds, type AuthenticationState, BufferJSON, initAuthCreds, proto } from "baileys";
import { type AccountContext, ChannelError } from "../contract.ts";
import { expandHome } from "../shared/settings.ts";
import type { WhatsAppSettings } from "./settings.ts";

const CREDENTIALS = "creds.json";
const KEY_FILE =
  /^(?:pre-key|session|sender-key|app-state-sync|lid-mapping|device-list|tctoken|identity-key)-.*\.json$/;

/** Texts by name, as a `Map` has them. */
interface Shelf {
  get(name: string): string | undefined;
  set(name: string, text: string): unknown;
  delete(name: string): unknown;
}

/** A folder in Baileys' own layout. Its store writes in place, where a crash can cost the link, and for all to read. */
export class AuthFolder implements Shelf {
  readonly path: string;

  constructor({ stateDir, accountId }: AccountContext, { authDir }: WhatsAppSettings) {
    this.path = resolve(stateDir, expandHome(authDir ?? join("credentials", "whatsapp", accountId)));
  }

  get(name: string): string | undefined {
    const file = join(this.path, name);
    return existsSync(file) ? readFileSync(file, "utf8") : undefined;
  }

  set(name: string, text: string): void {
    const file = join(this.path, name);
    writeFileSync(`${file}.new`, text, { mode: 0o600, flush: name === CREDENTIALS });
    renameSync(`${file}.new`, file);
  }

  delete(name: string): void {
    rmSync(join(this.path, name), { force: true });
  }

  get holdsDevice(): boolean {
    return existsSync(join(this.path, CREDENTIALS));
  }

  create(): void {
    mkdirSync(this.path, { recursive: true, mode: 0o700 });
  }

  /** Other files stay, since the folder may be one of the user's. Until the last write there is no device. */
  replaceWith(files: ReadonlyMap<string, string>): void {
    for (const name of [CREDENTIALS, ...readdirSync(this.path).filter((file) => KEY_FILE.test(file))])
      this.delete(name);
    const credentialsLast = [...files].sort(([a], [b]) => Number(a === CREDENTIALS) - Number(b === CREDENTIALS));
    for (const [name, text] of credentialsLast) this.set(name, text);
  }
}

/** The keys of a linked device, or of one that is about to be linked. */
export class Device implements AuthenticationState {
  readonly creds: AuthenticationCreds;

  readonly keys: AuthenticationState["keys"] = {
    get: (type, ids) => Object.fromEntries(ids.map((id) => [id, this.#key(type, id) as never])),
    set: (changes) => {
      for (const [type, keys] of Object.entries(changes)) {
        for (const [id, value] of Object.entries(keys ?? {})) this.#write(fileOf(type, id), value);
      }
    },
  };

  constructor(private readonly shelf: Shelf) {
    try {
      this.creds = (this.#read(CREDENTIALS) as AuthenticationCreds | undefined) ?? initAuthCreds();
    } catch (error) {
      // The parser's message would quote the keys.
      const cause = error instanceof SyntaxError ? "it is not valid JSON" : String(error);
      throw new ChannelError("auth", `Cannot read WhatsApp's ${CREDENTIALS} (${cause}). Log in again with --force`);
    }
  }

  saveCredentials(): void {
    this.#write(CREDENTIALS, this.creds);
  }

  /** The digits of the phone number behind a hidden ID, if WhatsApp has ever told this device. */
  numberBehind(lid: string): string | undefined {
    return this.#key("lid-mapping", `${lid}_reverse`) as string | undefined;
  }

  #key(type: string, id: string): unknown {
    let value: unknown;
    try {
      value = this.#read(fileOf(type, id));
    } catch (error) {
      // A power cut can leave a key empty. One that is missing is negotiated again.
      if (!(error instanceof SyntaxError)) throw error;
    }
    return type === "app-state-sync-key" && value ? proto.Message.AppStateSyncKeyData.fromObject(value) : value;
  }

  #read(name: string): unknown {
    const text = this.shelf.get(name);
    return text === undefined ? undefined : JSON.parse(text, BufferJSON.reviver);
  }

  #write(name: string, value: unknown): void {
    if (value) this.shelf.set(name, JSON.stringify(value, BufferJSON.replacer));
    else this.shelf.delete(name);
  }
}

function fileOf(type: string, id: string): string {
  return `${type}-${id}.json`.replace(/[/\\]/g, "__").replaceAll(":", "-");
}
