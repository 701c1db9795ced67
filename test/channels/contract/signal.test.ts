import { signal } from "../../../channels/signal/definition.ts";
import { describeContract } from "../../support/contract.ts";
import { failedSend, startSignal } from "../../support/peers/signal.ts";

const FAILURES = {
  "external-native": [failedSend(-5, "RATE_LIMIT_FAILURE", 1), 1000, failedSend(-1, "UNREGISTERED_FAILURE")],
  container: [{ status: 429, error: "Too many requests" }, 0, { status: 400, error: "Unregistered user" }],
};

for (const [kind, [limit, waitMs, refusal]] of Object.entries(FAILURES)) {
  describeContract(`Signal, ${kind}`, {
    definition: signal,
    losesOnCrash: "signal-cli acknowledges a message before it passes it on",
    async startPeer() {
      const server = await startSignal(kind);
      return {
        settings: server.settings,
        badCredentials: { account: "+15559999999" },
        write: (text) => server.write(text),
        replies: () => server.sent.map(({ message }) => message),
        redeliver: () => server.emit(server.last),
        disconnect: server.disconnect,
        limitNextSend: () => (server.failures.push(limit), waitMs),
        refuseNextSend: () => server.failures.push(refusal),
        close: server.close,
      };
    },
  });
}
