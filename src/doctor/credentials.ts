import { existsSync, realpathSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import type { ChannelAdapter } from "../../channels/contract.ts";
import type { Account } from "../config/accounts.ts";
import { providerFiles } from "../config/secrets/files.ts";
import { KEYS_FILE } from "../config/secrets/imported.ts";
import { readTextFile } from "../config/text-file.ts";
import { messageOf } from "../errors.ts";
import type { Installation } from "../installation.ts";
import { shellWord } from "../shell-word.ts";
import type { Finding } from "./finding.ts";

/** Opening an adapter reads and checks its credentials, and makes no network call. */
export async function openAccount(
  { registry, env, stateDir }: Installation,
  account: Account,
  warn: (message: string) => void,
): Promise<ChannelAdapter | undefined> {
  return registry.get(account.channel)?.open({
    accountId: account.id,
    settings: account.merged(),
    env: account.variables(env),
    stateDir,
    commands: [],
    log: { debug() {}, info() {}, warn },
  });
}

export async function checkAccount(installation: Installation, account: Account): Promise<Finding[]> {
  const { channel, layers } = account;
  const path = layers[0]?.path ?? channel;
  const findings: Finding[] = [];
  const add = (severity: Finding["severity"], problem: string, fix: string): void => {
    findings.push({ severity, check: "credentials", problem, fix });
  };
  try {
    await openAccount(installation, account, (message) => add("warning", `${path}: ${message}`, `Correct ${path}.`));
  } catch (error) {
    add("error", `${path} cannot connect. ${messageOf(error)}`, `Correct that, or set ${path}.enabled to false.`);
  }
  return findings;
}

function othersCanReach(dir: string): boolean {
  return (statSync(dir).mode & 0o001) !== 0 && (dirname(dir) === dir || othersCanReach(dirname(dir)));
}

/** Windows has no such modes. A group is taken to be the owner's choice. */
export function checkSecretFiles({ config, env, watched, stateDir, secrets }: Installation): Finding[] {
  if (process.platform === "win32") return [];
  const onlySecrets = [join(stateDir, "gateway.token"), join(stateDir, KEYS_FILE)];
  // A provider's file that is open to others is not read, and has a warning of its own.
  const checked = providerFiles(config, env);
  return [...new Set([...watched.filter((file) => !checked.includes(file)), ...onlySecrets])]
    .filter(
      (file) => existsSync(file) && (statSync(file).mode & 0o004) !== 0 && othersCanReach(dirname(realpathSync(file))),
    )
    .filter((file) => onlySecrets.includes(file) || secrets.some((secret) => readTextFile(file).includes(secret)))
    .map((file) => ({
      severity: "warning",
      check: "credentials",
      problem: `${file} holds a credential, and every user of this machine can read it.`,
      fix: `Run: chmod 600 ${shellWord(file)}`,
    }));
}
