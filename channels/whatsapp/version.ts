import { DEFAULT_CONNECTION_CONFIG, type WAVersion } from "baileys";
import { withCauses } from "../shared/causes.ts";
import { readBounded } from "../shared/download.ts";
import { request } from "../shared/http.ts";
import type { Route } from "../shared/proxy/rules.ts";
import type { WhatsAppSettings } from "./settings.ts";

const TIMEOUT_MS = 5000;
const LARGEST_SCRIPT_BYTES = 8 * 1024 * 1024;
/** Without these, WhatsApp answers 400. */
const AS_A_BROWSER = {
  "sec-fetch-site": "none",
  "user-agent": "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/131.0.0.0 Safari/537.36",
};

export interface Announcement {
  version: WAVersion;
  /** Set if it is only the bundled version. */
  warning?: string;
}

/** The version of WhatsApp Web to announce. WhatsApp retires each within weeks, so the bundled one is a last resort. */
export class ClientVersion {
  #fetched: WAVersion | undefined;

  constructor(
    private readonly settings: WhatsAppSettings,
    private readonly route: Route,
  ) {}

  async current(signal?: AbortSignal): Promise<Announcement> {
    const known = this.settings.webVersion ?? this.#fetched;
    if (known) return { version: known };
    const late = AbortSignal.timeout(TIMEOUT_MS);
    try {
      this.#fetched = await this.#fetch(signal ? AbortSignal.any([signal, late]) : late);
      return { version: this.#fetched };
    } catch (error) {
      signal?.throwIfAborted();
      const { version } = DEFAULT_CONNECTION_CONFIG;
      const cause = `WhatsApp Web's current version is not known (${late.aborted ? "no answer in time" : withCauses(error)})`;
      const advice = "Let the gateway reach web.whatsapp.com, or set webVersion";
      return { version, warning: `${cause}, so ${version.join(".")} is announced, which may be refused. ${advice}` };
    }
  }

  /** Asks again after WhatsApp has rejected a version. Resolves with whether there is another one to try. */
  async renew(rejected: WAVersion, signal?: AbortSignal): Promise<boolean> {
    this.#fetched = undefined;
    const { version, warning } = await this.current(signal);
    const isNew = warning === undefined && version.join() !== rejected.join();
    if (!isNew) this.#fetched = undefined;
    return isNew;
  }

  /** Baileys' own lookup ignores `socketUrl`, and reads an answer of any size. */
  async #fetch(signal: AbortSignal): Promise<WAVersion> {
    const socketUrl = String(this.settings.socketUrl ?? DEFAULT_CONNECTION_CONFIG.waWebSocketUrl);
    const { ok, status, body } = await request("The request", new URL("/sw.js", socketUrl.replace(/^ws/i, "http")), {
      headers: AS_A_BROWSER,
      dispatcher: this.route.dispatcher,
      signal,
    });
    const script = body && (await readBounded(body, LARGEST_SCRIPT_BYTES));
    const revision = ok && /client_revision\\?":\s*(\d+)/.exec(String(script))?.[1];
    if (!revision) throw new Error(ok ? "its script names none" : `it answered ${status}`);
    return [2, 3000, Number(revision)];
  }
}
