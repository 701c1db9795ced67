import { once } from "node:events";
import { type AddressInfo, createServer, isIPv6 } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { ChannelError } from "../contract.ts";
import { startChild } from "../shared/child.ts";
import type { Lifetime } from "../shared/lifetime.ts";
import { expandHome } from "../shared/settings.ts";
import { NativeTransport } from "./native.ts";
import type { TransportSettings } from "./settings.ts";
import type { Events } from "./transport.ts";

const START_POLL_MS = 100;

/**
 * The daemon never reads its input, so it would outlive a gateway that is killed. This shell becomes the daemon,
 * after leaving behind a watcher that ends their process group when the input closes.
 */
const TETHER = 'exec 3<&0; (read _ <&3; kill 0) >/dev/null 2>&1 & exec "$@" </dev/null >/dev/null 3<&-';

/** A daemon takes seconds to open its port, and until then the port looks free to the gateway's other accounts. */
const claimedPorts = new Set<number>();

/** A daemon that serves one account answers for it whatever account is asked for, so it must be our own. */
async function claimPort(host: string, wanted: number, lifetime: Lifetime): Promise<number> {
  const probe = createServer().listen(wanted, host);
  try {
    await once(probe, "listening");
    const { port } = probe.address() as AddressInfo;
    if (claimedPorts.has(port)) throw new Error("another account has it");
    claimedPorts.add(port);
    lifetime.onEnd(() => claimedPorts.delete(port));
    return port;
  } catch (error) {
    const advice = 'Set transport.httpPort, or use a daemon that runs already with the kind "external-native"';
    throw new ChannelError("transient", `signal-cli cannot have port ${wanted} (${String(error)}). ${advice}`);
  } finally {
    probe.close();
  }
}

/** Runs a signal-cli daemon of its own for each connection. */
export class ManagedTransport extends NativeTransport {
  constructor(
    private readonly number: string,
    private readonly settings: TransportSettings & { httpPort: number },
  ) {
    super(number, "");
  }

  override async listen(events: Events, lifetime: Lifetime): Promise<void> {
    const { cliPath = "signal-cli", configPath, httpHost = "127.0.0.1", httpPort, trustNewIdentities } = this.settings;
    const port = await claimPort(httpHost, httpPort, lifetime);
    const address = `${isIPv6(httpHost) ? `[${httpHost}]` : httpHost}:${port}`;
    this.url = `http://${address}`;

    const options = [
      ...(configPath ? ["--config", expandHome(configPath)] : []),
      ...(trustNewIdentities ? ["--trust-new-identities", trustNewIdentities] : []),
      "-a",
      this.number,
    ];
    // In the manual mode it fetches messages only while the stream is open. Otherwise they wait at Signal.
    const daemon = ["daemon", "--http", address, "--receive-mode", "manual", "--no-receive-stdout"];
    lifetime.signal.throwIfAborted();
    startChild("signal-cli", ["sh", "-c", TETHER, "sh", expandHome(cliPath), ...options, ...daemon], lifetime);
    while (!(await this.#isUp(lifetime.signal))) await lifetime.during(sleep(START_POLL_MS));
    await super.listen(events, lifetime);
  }

  #isUp(signal: AbortSignal): Promise<boolean> {
    return fetch(`${this.url}/api/v1/check`, { signal }).then(
      ({ ok }) => ok,
      () => false,
    );
  }
}
