import type { Connection } from "./connection.ts";

const NAME = /^[a-z0-9_]{1,32}$/;
const DESCRIPTION_LIMIT = 256;
const MOST_COMMANDS = 100;

/**
 * Telegram keeps the menu, so one that is no longer wanted has to be deleted. Commands work without it, so a failure
 * only warns. One bad entry would make Telegram refuse them all.
 */
export async function publishMenu({ bot: { account, client }, link }: Connection): Promise<boolean> {
  const commands = account.commands
    .filter(({ name }) => NAME.test(name))
    .slice(0, MOST_COMMANDS)
    .map(({ name, description }) => ({
      command: name,
      description: Array.from(description || name)
        .slice(0, DESCRIPTION_LIMIT)
        .join(""),
    }));
  try {
    return await (commands.length > 0
      ? client.call("setMyCommands", { commands }, link.signal)
      : client.call("deleteMyCommands", {}, link.signal));
  } catch (error) {
    if (!link.signal.aborted) link.warn?.("menu", `Could not update Telegram's command menu: ${String(error)}`);
    return false;
  }
}
