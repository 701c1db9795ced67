import { z } from "zod";
import { platformId } from "../../channels/fields.ts";
import { retryFailure } from "./failures.ts";
import { operation } from "./operation.ts";
import { approvePairing } from "./pairing.ts";
import { sendText } from "./send.ts";
import { locateSession, resetByKey } from "./sessions.ts";
import { TASK_OPERATIONS } from "./task-operations.ts";

export type { Operation, OperationPorts } from "./operation.ts";

const optionalId = platformId.optional();

/** What an operator can change, by its path under `/api`. The CLI calls the same ones when no gateway is running. */
export const OPERATIONS = {
  ...TASK_OPERATIONS,
  send: operation(
    z.object({
      text: z.string(),
      channel: optionalId,
      to: optionalId,
      accountId: optionalId,
      threadId: optionalId,
      agentId: optionalId,
    }),
    sendText,
  ),
  "sessions/reset": operation(z.object({ key: z.string() }), (ports, { key }) => resetByKey(ports, key)),
  "failed/retry": operation(z.object({ id: z.string() }), (ports, { id }) => retryFailure(ports, id)),
  /** Afterwards the state directory has all that is stored, or one session. */
  "catch-up": operation(z.object({ key: z.string().optional() }), async ({ reader, stores }, { key }) =>
    reader.read(key === undefined ? "all" : [locateSession(stores.stateDir, key).key], () => ({})),
  ),
  "pairing/approve": operation(
    z.object({ channel: z.string(), code: z.string(), accountId: optionalId, notify: z.boolean().optional() }),
    approvePairing,
  ),
};

export type OperationName = keyof typeof OPERATIONS;
export type InputOf<Name extends OperationName> = Parameters<(typeof OPERATIONS)[Name]["run"]>[1];
export type ResultOf<Name extends OperationName> = Awaited<ReturnType<(typeof OPERATIONS)[Name]["run"]>>;
