import { UserError } from "../../errors.ts";
import type { HookChain } from "./chain.ts";
import type { SendFacts } from "./contract.ts";

/** Throws if a hook refuses what an operator would send. They are there to be told, so nothing is stored. */
export async function checkOperatorSend(
  hooks: HookChain,
  send: Pick<SendFacts, "agentId" | "sessionKey" | "destination" | "text"> & Partial<Pick<SendFacts, "files">>,
): Promise<void> {
  const refused = await hooks.ask("beforeSend", { files: [], ...send, kind: "operator", isGuest: false });
  if (refused) throw new UserError(`Not sent: ${refused.reason} (\`${refused.key}\`).`);
}
