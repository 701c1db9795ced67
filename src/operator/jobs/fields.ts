import type { Address } from "../../../machines/message.ts";
import type { Setup } from "../../agent/setups.ts";
import { accountIdFor, enabledAccounts } from "../../config/accounts.ts";
import { UserError } from "../../errors.ts";
import type { TargetRequest } from "../../routing/targets.ts";
import { FieldError } from "../../rules/schedule.ts";
import { reachableTarget } from "../../schedules/place.ts";

/** Puts the name of a field before what `read` finds wrong. */
export function inField<T>(field: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw error instanceof UserError ? new FieldError(field, error.message) : error;
  }
}

/** Which part of a target that cannot be reached is at fault. */
function wrongField({ config, channels, env }: Setup, { channel, accountId }: TargetRequest): string {
  const name = channel?.trim().toLowerCase() ?? "last";
  const accounts = enabledAccounts(config, channels, env).filter((account) =>
    ["last", account.channel, ...channels.traits(account.channel).prefixes].includes(name),
  );
  if (accounts.length === 0) return "channel";
  return accountId === undefined ||
    accounts.some((account) => account.id === accountIdFor(config, account.channel, accountId))
    ? "to"
    : "accountId";
}

/** As `reachableTarget`, with an error that names the field. */
export const targetInFields = (setup: Setup, request: TargetRequest, lastRoute?: Address): Address =>
  inField(wrongField(setup, request), () => reachableTarget(setup, request, lastRoute));
