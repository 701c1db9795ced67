import type { AccountContext, Link } from "../contract.ts";
import type { Menu } from "./commands.ts";

/**
 * Without these scopes no request fails: Slack just sends nothing. `granted` is from the header `x-oauth-scopes`, which
 * a proxy may have dropped.
 */
export function warnOfScopes(link: Link, granted: string[] | undefined, account: AccountContext, menu: Menu): void {
  const needs = [
    {
      scope: "reactions:read",
      isWanted: account.settings.reactionNotifications !== "off",
      lost: "reactions",
      waiver: 'reactionNotifications to "off"',
    },
    { scope: "commands", isWanted: menu.isCarrierOn, lost: "slash commands", waiver: "slashCommand.enabled to false" },
  ];
  for (const { scope, isWanted, lost, waiver } of needs) {
    if (!isWanted || granted?.includes(scope) !== false) continue;
    const remedy = `Update the app's manifest and reinstall it, or set ${waiver}`;
    link.warn?.(`scope ${scope}`, `Slack sends no ${lost}, since the app lacks the scope ${scope}. ${remedy}`);
  }
}
