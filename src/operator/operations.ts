import { z } from "zod";
import { platformId } from "../../channels/fields.ts";
import type { Gateway } from "../gateway.ts";
import { retryFailure } from "./failures.ts";
import { approvePairing } from "./pairing.ts";
import { sendText } from "./send.ts";
import { resetByKey } from "./sessions.ts";

export interface Operation<Input, Result> {
  input: z.ZodType<Input>;
  run(gateway: Gateway, input: Input): Promise<Result>;
}

function operation<Input, Result>(
  input: z.ZodType<Input>,
  run: Operation<Input, Result>["run"],
): Operation<Input, Result> {
  return { input, run };
}

const optionalId = platformId.optional();

/** What an operator can change, by its path under `/api`. The CLI calls the same ones when no gateway is running. */
export const OPERATIONS = {
  send: operation(
    z.object({
      text: z.string(),
      channel: optionalId,
      to: optionalId,
      accountId: optionalId,
      threadId: optionalId,
      agentId: optionalId,
    }),
    ({ services }, input) => sendText(services, input),
  ),
  "sessions/reset": operation(z.object({ key: z.string() }), ({ services }, { key }) => resetByKey(services, key)),
  "failed/retry": operation(z.object({ id: z.string() }), (gateway, { id }) => retryFailure(gateway, id)),
  "pairing/approve": operation(
    z.object({ channel: z.string(), code: z.string(), accountId: optionalId, notify: z.boolean().optional() }),
    ({ services }, input) => approvePairing(services, input),
  ),
};

export type OperationName = keyof typeof OPERATIONS;
export type InputOf<Name extends OperationName> = Parameters<(typeof OPERATIONS)[Name]["run"]>[1];
export type ResultOf<Name extends OperationName> = Awaited<ReturnType<(typeof OPERATIONS)[Name]["run"]>>;
