import { readFileSync } from "node:fs";
import { until } from "../support/process.ts";

/** Changes some of a running gateway's Telegram settings, and waits until they are in force. */
export async function changeTelegram(install, gateway, settings) {
  const reloads = () => gateway.stderr.split("the new config is in force").length;
  const before = reloads();
  const config = JSON.parse(readFileSync(install.configFile, "utf8"));
  install.writeConfig({ ...config, channels: { telegram: { ...config.channels.telegram, ...settings } } });
  await until(() => reloads() > before);
}
