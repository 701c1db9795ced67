export const SEVERITIES = ["error", "warning", "note"] as const;

export interface Finding {
  /** An `error` does not work. A `warning` works, but is risky or not what it looks like. A `note` is harmless. */
  severity: (typeof SEVERITIES)[number];
  check: "config" | "credentials" | "access" | "routing" | "storage" | "schedules" | "import" | "probe";
  problem: string;
  fix: string;
  /** A warning that `--strict` passes over, since the installation may be just as its operator wants it. */
  isAdvisory?: true;
}

export const advisory = (finding: Finding): Finding => ({ ...finding, isAdvisory: true });

/** For a message from elsewhere in the gateway, which may have its fix as its later sentences. */
export function withFix(message: string, otherwise: string): Pick<Finding, "problem" | "fix"> {
  const [, problem = message, fix = otherwise] = /^(.+?\.) ([A-Z].*)$/s.exec(message) ?? [];
  return { problem, fix };
}

export interface Treatment {
  /** Without it, nothing is written. */
  fix: boolean;
  onProgress: (message: string) => void;
}

export interface Outcome {
  findings: Finding[];
  /** What was changed, in words. */
  fixed: string[];
}

/** One real request, and what came of it. */
export interface Probe {
  kind: "model" | "account";
  /** `provider/model`, or `channel/account`. */
  name: string;
  status: "ok" | "failed" | "skipped";
  detail: string;
}

export interface Probed {
  probes: Probe[];
  findings: Finding[];
}

export function together(all: readonly Probed[]): Probed {
  return { probes: all.flatMap(({ probes }) => probes), findings: all.flatMap(({ findings }) => findings) };
}

export const NETWORK_FIX = "check the address, this machine's network, and HTTPS_PROXY if it needs a proxy";
