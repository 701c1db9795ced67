import type { Environment } from "../../../channels/contract.ts";
import type { IdForm, Naming } from "../../../channels/naming.ts";
import { type ChannelRegistry, PLATFORMS } from "../../../channels/registry.ts";
import { type Account, enabledAccounts } from "../accounts.ts";
import type { Findings } from "../findings.ts";
import type { KeyPath } from "../key-path.ts";
import { nearMiss } from "../near-miss.ts";
import type { AccountConfig, Config } from "../schema.ts";
import type { ToolFacts } from "../tool-rules.ts";

/** Why a rule can never match, and what to write in its place. Neither has a full stop. */
export type Flaw = readonly [why: string, fix: string];

/** A key that has no effect here, and was written to withhold a tool. */
export interface IdleDenial {
  path: KeyPath;
  tool: ToolFacts;
}

/** A channel's or an account's own keys. */
export interface SettingsBlock {
  channel: string;
  path: KeyPath;
  settings: AccountConfig;
  /** The enabled accounts that these keys can apply to. */
  accounts: Account[];
}

export const adviceOn = ({ advice, example }: IdForm): string =>
  `Write ${advice ?? `the ID, such as ${JSON.stringify(example)}`}`;

/** Unset for a plugin's adapter, whose IDs may be anything. */
export function namingOf(channels: ChannelRegistry, channel: string): Naming | undefined {
  const definition = channels.get(channel);
  return definition && "platform" in definition ? PLATFORMS.get(channel)?.naming : undefined;
}

/** A freshly parsed config, while its rules are checked against what its channels and tools can be called. */
export class Survey {
  readonly accounts: Account[];
  /** The rules that never match, and withhold a tool that release 0.1.0 lacked. */
  readonly idleDenials: IdleDenial[] = [];

  constructor(
    readonly config: Config,
    readonly channels: ChannelRegistry,
    env: Environment,
    readonly findings: Findings,
    /** The names of the plugins' tools. Unset if they are not known. */
    readonly pluginTools?: readonly string[],
  ) {
    this.accounts = enabledAccounts(config, channels, env);
  }

  /** A rule that `restricts` would allow more by not matching, so it is refused. Any other gets a warning. */
  report(path: KeyPath, [why, fix]: Flaw, restricts: boolean): void {
    if (restricts) this.findings.problem(path, `never matches, so it would restrict nothing: ${why}. ${fix}.`);
    else this.findings.warn(path, `never matches: ${why}. ${fix}.`);
  }

  naming(channel: string): Naming | undefined {
    return namingOf(this.channels, channel);
  }

  accountsOn(channel: string): Account[] {
    return this.accounts.filter((account) => account.channel === channel);
  }

  /** Those of the channels and accounts that run. */
  blocks(): SettingsBlock[] {
    return Object.entries(this.config.channels).flatMap(([channel, settings]) => {
      const accounts = this.accountsOn(channel);
      const path = ["channels", channel];
      const own = accounts.flatMap((account) => {
        const block = settings.accounts?.[account.id];
        return block
          ? [{ channel, path: [...path, "accounts", account.id], settings: block, accounts: [account] }]
          : [];
      });
      return accounts.length > 0 ? [{ channel, path, settings, accounts }, ...own] : [];
    });
  }

  /** The ID of the channel that a name stands for, in any case or by a short form such as `tg`. */
  channelNamed(written: string): string | undefined {
    const name = written.trim().toLowerCase();
    const known = this.#known();
    return known.includes(name) ? name : known.find((id) => this.channels.traits(id).prefixes.includes(name));
  }

  /** Of a name that is no channel's: the flaw, and whether it is a slip for one that runs. */
  unknownChannel(written: string): { flaw: Flaw; isSlip: boolean } {
    const meant = nearMiss(written, this.#known());
    const running = [...new Set(this.accounts.map(({ channel }) => channel))];
    const fix = meant ? `Write "${meant}"` : `Name one of ${[...running, "webchat"].join(", ")}, or remove it`;
    const isNoName = /\*|\$\{|^\s*$/.test(written);
    const isSlip = isNoName || (meant !== undefined && running.includes(meant));
    return { flaw: [`there is no channel ${JSON.stringify(written)}`, fix], isSlip };
  }

  #known(): string[] {
    const withAdapter = this.channels.all().map(({ id }) => id);
    return [...new Set([...withAdapter, ...PLATFORMS.keys(), "webchat"])];
  }
}
