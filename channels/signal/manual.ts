import type { Manual } from "../manual.ts";

export const manual: Manual = {
  name: "Signal",
  position: 5,
  keys: {
    account: ["The bot's phone number, which `signal-cli` holds"],
    accountUuid: ["The account's UUID, for mentions that give no number"],
    transport: ["How to reach `signal-cli`. Named accounts do not inherit it"],
    "transport.kind": ["A daemon that the gateway starts, one of yours, or the REST container", "`managed-native`"],
    "transport.url": ["The address of your daemon or container"],
    "transport.cliPath": ["The program to start", "`signal-cli`"],
    "transport.configPath": ["Its data directory", "its own default"],
    "transport.httpHost": ["The address that it listens on", "`127.0.0.1`"],
    "transport.httpPort": ["The port that it listens on", "8080"],
    "transport.trustNewIdentities": ["With `always`, it accepts a person's changed safety number", "`on-first-use`"],
  },
  fields: [{ key: "account", question: "The bot's phone number, such as +15550001111" }],
  next: "Install signal-cli, and register or link that number with it.",
};
