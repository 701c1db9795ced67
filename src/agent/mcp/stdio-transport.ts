import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { atMost, systemClock } from "../../clock.ts";
import { descendantsOf } from "./descendants.ts";

const LAST_WAIT_MS = 1000;

/** The SDK signals only the command. Behind `npx`, `uvx` or a script that is a launcher, and a stuck server outlives it. */
export class StdioTransport extends StdioClientTransport {
  private hasEnded = false;
  private closing: Promise<void> | undefined;
  /** Resolves once no process holds the server's output open. The SDK's client keeps this `onclose` beside its own. */
  private readonly ended = new Promise<void>((resolve) => {
    this.onclose = () => {
      this.hasEnded = true;
      resolve();
    };
  });

  override close(): Promise<void> {
    return (this.closing ??= this.end());
  }

  private async end(): Promise<void> {
    if (this.pid === null) return super.close();
    // Once the launcher is gone, nothing says whose they were.
    const descendants = await descendantsOf(this.pid);
    await super.close();
    if (this.hasEnded) return;
    for (const pid of descendants) {
      try {
        process.kill(pid, "SIGKILL");
      } catch {
        // It has ended by itself.
      }
    }
    await atMost(systemClock, LAST_WAIT_MS, () => this.ended);
  }
}
