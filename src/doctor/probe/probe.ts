import { ChannelError } from "../../../channels/contract.ts";
import { idleNames } from "../../agent/mcp/idle-names.ts";
import { McpServers } from "../../agent/mcp/servers.ts";
import { systemClock, withTimeout } from "../../clock.ts";
import { type Account, enabledAccounts } from "../../config/accounts.ts";
import { messageOf } from "../../errors.ts";
import type { Installation } from "../../installation.ts";
import { createLog } from "../../log.ts";
import { setUpNetwork } from "../../network.ts";
import { openAccount } from "../credentials.ts";
import { type Finding, NETWORK_FIX, type Probe, type Probed, together, withFix } from "../finding.ts";
import { probeModels } from "./models.ts";

const PATIENCE_SECONDS = 30;

const isRefusal = (error: unknown): boolean => error instanceof ChannelError && error.failure !== "transient";

function findingFor(error: unknown, { channel, layers }: Account): Finding {
  const path = layers[0]?.path ?? channel;
  const fix = isRefusal(error) ? `Correct ${path}.` : `Try again. If it lasts, ${NETWORK_FIX}.`;
  const message = `${path}: ${messageOf(error)}`.replace(/\.?$/, ".");
  return { severity: "error", check: "probe", ...withFix(message, fix) };
}

/** Asks an account's platform who the account is. */
async function probeAccount(installation: Installation, account: Account): Promise<Probed> {
  const result = (status: Probe["status"], detail: string, ...findings: Finding[]): Probed => ({
    probes: [{ kind: "account", name: `${account.channel}/${account.id}`, status, detail }],
    findings,
  });
  // The check of its credentials says why.
  const adapter = await openAccount(installation, account, () => {}).catch(() => undefined);
  if (!adapter) return result("failed", "it cannot be opened");
  const identify = adapter.identify?.bind(adapter);
  if (!identify) return result("skipped", "only connecting would tell: see chartroom status");
  try {
    const expired = (): Error => new Error(`there was no answer within ${PATIENCE_SECONDS} s`);
    return result("ok", await withTimeout(systemClock, PATIENCE_SECONDS * 1000, expired, identify));
  } catch (error) {
    const finding = findingFor(error, account);
    return result("failed", isRefusal(error) ? "it was refused" : "it could not be reached", finding);
  }
}

/** Starts the MCP servers, because a provider may refuse every request for one tool's schema. */
async function probeWithTools(installation: Installation): Promise<Probed> {
  const findings: Finding[] = [];
  // A server that cannot be reached is not thrown but logged.
  const write = (line: string): void => {
    const { msg: problem, mcpServer } = JSON.parse(line) as { msg: string; mcpServer: string };
    const fix = `Correct mcp.servers.${mcpServer}, or set its enabled to false.`;
    findings.push({ severity: "error", check: "probe", problem, fix });
  };
  const log = createLog({ level: "warn", secrets: new Set(installation.secrets), destination: { write } });
  const mcp = new McpServers(installation.config.mcp?.servers, log);
  const tools = await mcp.tools();
  const tooling = { ...installation, channels: installation.registry, mcp };
  for (const message of await idleNames(tooling, installation.tools).finally(() => mcp.close())) {
    findings.push({ severity: "warning", check: "probe", ...withFix(message, "") });
  }
  return together([await probeModels(installation, [...installation.tools, ...tools]), { probes: [], findings }]);
}

/** Makes one real request to each model and each account's platform. It runs no tool and sends no message. */
export async function probe(installation: Installation): Promise<Probed> {
  const { config, registry, env } = installation;
  const release = await setUpNetwork(env);
  const accounts = enabledAccounts(config, registry, env).map((account) => probeAccount(installation, account));
  return together(await Promise.all([probeWithTools(installation), ...accounts]).finally(release));
}
