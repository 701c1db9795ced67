import { describe, expect, it } from "vitest";
import { parse, problemsOf, telegram } from "./support.ts";

const TARGET = { channel: "telegram", to: "-1007" };
const plugin = (id, config) => ({ plugins: { entries: { [id]: { config } } } });

function read(raw) {
  const { config, warnings } = parse(raw);
  expect(warnings.join()).not.toContain("ignored");
  return { ...config, warnings };
}

describe("OpenClaw's approval settings", () => {
  it.each([
    { tools: { exec: { ask: "always" } } },
    { tools: { exec: { ask: "on-miss" } } },
    { tools: { exec: { mode: "ask" } } },
    { tools: { exec: { mode: "auto", strictInlineEval: true } } },
    { plugins: { entries: { codex: { config: { appServer: { mode: "guardian" } } } } } },
    plugin("codex", { codexPlugins: { plugins: { mail: { allow_destructive_actions: "ask" } } } }),
  ])("make tools ask for %j, and say so", (raw) => {
    expect(read(raw)).toMatchObject({
      tools: { askUnlessReadOnly: true },
      warnings: [expect.stringContaining("needs approval")],
    });
  });

  it.each([
    ["tools.exec.reviewer", { tools: { exec: { reviewer: { model: "a/b" } } } }],
    ["tools.exec.approvalRunningNoticeMs", { tools: { exec: { approvalRunningNoticeMs: 0 } } }],
    [
      "agents.entries.a.tools.exec.grantExpiryDays",
      { agents: { entries: { a: { tools: { exec: { grantExpiryDays: 3 } } } } } },
    ],
    [
      "channels.telegram.execApprovals.cleanupAfterResolve",
      { channels: { telegram: { execApprovals: { cleanupAfterResolve: true } } } },
    ],
    ["skills.workshop.approvalPolicy", { skills: { workshop: { approvalPolicy: "pending" } } }],
    ["config.permissionMode", plugin("acpx", { permissionMode: "approve-reads" })],
    ["config.nodes.mac.ask", plugin("file-transfer", { nodes: { mac: { ask: "always" } } })],
    ["appServer.approvalsReviewer", plugin("codex", { appServer: { approvalsReviewer: "auto_review" } })],
  ])("refuse %s by name, and keep the agent or channel that has it", (key, raw) => {
    const { warnings, agents, channels } = read(raw);
    expect(warnings).toEqual([expect.stringContaining(`${key}: is refused`)]);
    expect(Object.keys({ ...agents?.entries, ...channels })).toEqual(
      Object.keys({ ...raw.agents?.entries, ...raw.channels }),
    );
  });

  it("hold for the agent that has them, under the key that was written", () => {
    const { tools, agents, warnings } = read({
      agents: { list: [{ id: "a", tools: { exec: { ask: "always" } } }, { id: "b" }] },
    });
    expect([tools, agents.entries.a.tools, agents.entries.b.tools]).toEqual([
      undefined,
      { askUnlessReadOnly: true },
      undefined,
    ]);
    expect(warnings).toEqual([expect.stringMatching(/^agents\.list\[0\]\.tools\.exec\.ask: /)]);
  });

  it.each([{ exec: { ask: "off", mode: "full" } }, { exec: { ask: "always" }, askUnlessReadOnly: false }])(
    "ask for nothing with %j",
    (tools) => {
      const { tools: policy, warnings } = read({ tools });
      expect([Boolean(policy.askUnlessReadOnly), warnings]).toEqual([false, []]);
    },
  );

  it("name the approvers of their channel, and leave other channels their owners", () => {
    const { approvals, warnings } = read({
      ...telegram({ execApprovals: { enabled: true, approvers: [55, "tg:66"], target: "dm" } }),
      commands: { ownerAllowFrom: ["telegram:1", "TG:3", "discord:2"] },
      approvals: { exec: { enabled: true, mode: "targets", targets: [TARGET] }, plugin: { enabled: false } },
    });
    expect([approvals, warnings]).toEqual([
      { approvers: ["telegram:55", "telegram:66", "discord:2"], targets: [TARGET] },
      [],
    ]);
  });

  it.each([
    [telegram({ execApprovals: { approvers: [55], agentFilter: ["a"] } }), "channels.telegram.execApprovals.approvers"],
    [telegram({ execApprovals: { target: "channel" } }), "channels.telegram.execApprovals.target"],
    [
      telegram({ accounts: { a: { execApprovals: { approvers: [5] } }, b: {} }, defaultAccount: "a" }),
      "channels.telegram.accounts.a.execApprovals.approvers",
    ],
    [{ approvals: { exec: { enabled: true } } }, "approvals.exec.mode"],
    [
      { approvals: { exec: { enabled: true, mode: "targets", targets: [TARGET], sessionFilter: ["x"] } } },
      "approvals.exec.targets",
    ],
    [{ approvals: { plugin: { slack: { approvers: ["U1"] } } } }, "approvals.plugin.slack"],
  ])("are refused by name where they cannot hold: %j", (raw, key) => {
    const { approvals = {}, warnings } = read(raw);
    expect([approvals, warnings]).toEqual([{}, [expect.stringContaining(`${key}: is refused`)]]);
  });

  it("include an MCP server's mode, in either spelling", () => {
    const servers = { a: { command: "x", codex: { default_tools_approval_mode: "prompt" } } };
    expect(read({ mcp: { servers } }).mcp.servers.a.codex).toEqual({ defaultToolsApprovalMode: "prompt" });
  });
});

it.each([
  [{ tools: { ask: "always" } }, "tools.ask"],
  [{ tools: { byProvider: { openai: { ask: ["*"] } } } }, "tools.byProvider"],
  [{ tools: { askUnlesReadOnly: true } }, "tools.askUnlesReadOnly"],
  [{ agents: { defaults: { tools: { ask: ["*"] } } } }, "agents.defaults.tools"],
  [{ reviewReplies: true }, "reviewReplies"],
  [telegram({ reviewReplys: true }), "channels.telegram.reviewReplys"],
  [{ approvals: { approver: ["telegram:1"] } }, "approvals.approver"],
  [{ approvals: { approvers: [55] } }, "approvals.approvers[0]"],
])("a setting that would not make anybody be asked is an error: %j", (raw, key) => {
  expect(problemsOf(raw)).toEqual([expect.stringContaining(`${key}: `)]);
});
