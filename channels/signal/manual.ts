import type { Manual } from "../manual.ts";

export const manual: Manual = {
  name: "Signal",
  position: 5,
  keys: {
    account: ["The bot's phone number, which `signal-cli` holds. Named accounts do not inherit it"],
    accountUuid: ["The account's UUID, for mentions that give no number. Named accounts do not inherit it"],
    transport: ["How to reach `signal-cli`. Named accounts do not inherit it"],
    "transport.kind": [
      "A daemon that the gateway starts, your own `signal-cli daemon --http`, or signal-cli-rest-api with `MODE=json-rpc`",
      "`managed-native`",
    ],
    "transport.url": ["The address of your daemon or container"],
    "transport.cliPath": ["The program to start", "`signal-cli`"],
    "transport.configPath": ["Its data directory", "its own default"],
    "transport.httpHost": [
      "The address that the started daemon listens on. It has no authentication, so keep it on loopback",
      "`127.0.0.1`",
    ],
    "transport.httpPort": ["The port that the started daemon listens on", "8080, or any free port for a named account"],
    "transport.trustNewIdentities": [
      "For the started daemon. `always` accepts a changed safety number, and `never` not even a first one",
      "`on-first-use`",
    ],
  },
  fields: [{ key: "account", question: "The bot's phone number, such as +15550001111" }],
  next: "Install signal-cli, and register or link that number with it.",
};
