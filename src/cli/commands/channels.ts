import { renderUnicodeCompact } from "uqr";
import { ChannelError } from "../../../channels/contract.ts";
import { tryLockState } from "../../../storage/lock.ts";
import { Account, accountIdFor, accountIds, defaultAccountId } from "../../config/accounts.ts";
import { own } from "../../config/setting.ts";
import { UserError } from "../../errors.ts";
import { loadInstallation } from "../../installation.ts";
import { silentLog } from "../../log.ts";
import { setUpNetwork } from "../../network.ts";
import { print } from "../output.ts";
import { sourceOf, type StateOptions } from "../state.ts";

const WHITE_ON_BLACK = "\u001B[97;40m";
const PLAIN = "\u001B[0m";

/** The blocks are the code's light parts, so on a terminal with a light theme they need colours of their own. */
function showCode(code: string, instructions: string): void {
  const picture = renderUnicodeCompact(code, { border: 2 });
  print(`\n${instructions}\n`);
  process.stdout.write(`${process.stdout.isTTY ? picture.replace(/.+/g, `${WHITE_ON_BLACK}$&${PLAIN}`) : picture}\n`);
}

export async function login(
  name: string,
  options: StateOptions & { account?: string; force?: boolean },
): Promise<void> {
  const { config, stateDir, env, channels } = await loadInstallation(sourceOf(options));
  const channel = name.trim().toLowerCase();
  const definition = channels.find(({ id }) => id === channel);
  if (!definition?.login) {
    const others = channels.flatMap((other) => (other.login ? other.id : [])).join(", ");
    throw new UserError(`There is no login for "${name}". These channels have one: ${others}.`);
  }
  const ids = accountIds(config, channel);
  const accountId = accountIdFor(config, channel, options.account ?? defaultAccountId(config, channel));
  if (!ids.includes(accountId)) {
    const advice = `Add it under channels.${channel}.accounts, or name one of: ${ids.join(", ")}.`;
    throw new UserError(`${channel} has no account "${accountId}". ${advice}`);
  }

  await setUpNetwork(env);
  // A running gateway would go on writing the old link's keys over the new ones.
  const force = options.force === true;
  const lock = force ? tryLockState(stateDir) : undefined;
  if (force && !lock) throw new UserError("Stop the gateway before you replace a link.");
  try {
    const configured = new Account(config, channel, accountId);
    const settings = configured.merged();
    const variables = configured.variables(env);
    const account = { accountId, settings, env: variables, stateDir, commands: [], log: silentLog };
    print(`Linked to ${await definition.login(account, { force, showCode })}.`);
  } catch (error) {
    throw error instanceof ChannelError ? new UserError(`${error.message}.`) : error;
  } finally {
    lock?.release();
  }
  const first = own(config.channels, channel) ? "Start" : `Add channels.${channel} to the config, and then start`;
  print(`${first} the gateway. One that is running connects within five minutes, or at once if you restart it.`);
}
