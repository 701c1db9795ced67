import { z } from "zod";
import { leanFetch } from "../../channels/shared/lean-fetch.ts";
import { UserError } from "../errors.ts";
import { Gateway, StateInUseError } from "../gateway.ts";
import { hostForCommand } from "../hosts.ts";
import { loadInstallation } from "../installation.ts";
import { type InputOf, type Operation, type OperationName, OPERATIONS, type ResultOf } from "../operator/operations.ts";
import { authorization, findGateway, secretRefused } from "./client.ts";
import { sourceOf, type StateOptions } from "./state.ts";

export async function overHttp(
  options: StateOptions,
  name: OperationName,
  input: unknown,
  signal?: AbortSignal,
): Promise<unknown> {
  const gateway = findGateway(options);
  const { url } = gateway;
  const headers = { "content-type": "application/json", ...authorization(gateway) };
  const request = { method: "POST", headers, body: JSON.stringify(input), signal };
  // `fetch` would give up after five minutes, and a large copy can take longer.
  const response = await leanFetch(`${url}/api/${name}`, request).catch(() => {
    throw new UserError(
      `A gateway has the state directory, but does not answer at ${url}. If it is starting, try again.`,
    );
  });
  if (response.status === 401) throw secretRefused(gateway);
  const body: unknown = await response.json();
  if (!response.ok)
    throw new UserError((body as { error?: string }).error ?? `The gateway answered ${response.status}.`);
  return body;
}

/** Asks the running gateway, since it alone may write. If none is running, this process takes its place for a moment. */
export async function operate<Name extends OperationName>(
  options: StateOptions,
  name: Name,
  input: InputOf<Name>,
): Promise<ResultOf<Name>> {
  return (await operateAndTell(options, name, input)).result;
}

/** The same, and it says whether a gateway is running. */
export async function operateAndTell<Name extends OperationName>(
  options: StateOptions,
  name: Name,
  input: InputOf<Name>,
): Promise<{ result: ResultOf<Name>; isRunning: boolean }> {
  const installation = await loadInstallation(sourceOf(options));
  let gateway: Gateway;
  try {
    gateway = new Gateway({ ...installation, host: hostForCommand(installation) });
  } catch (error) {
    if (!(error instanceof StateInUseError)) throw error;
    return { result: (await overHttp(options, name, input)) as ResultOf<Name>, isRunning: true };
  }
  try {
    const operation: Operation<unknown, unknown> = OPERATIONS[name];
    const { data, error } = operation.input.safeParse(input);
    if (error) throw new UserError(z.prettifyError(error));
    return { result: (await operation.run(gateway.operator, data)) as ResultOf<Name>, isRunning: false };
  } finally {
    await gateway.close();
  }
}
