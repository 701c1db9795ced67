import { expect, test } from "vitest";
import { isPublicAddress } from "../../../../src/agent/media/address.ts";

test.each(["8.8.8.8", "172.32.0.1", "2606:4700::1111", "::ffff:8.8.8.8"])("%s is public", (address) => {
  expect(isPublicAddress(address)).toBe(true);
});

test.each([
  "127.0.0.1",
  "0.0.0.0",
  "10.1.2.3",
  "172.16.0.1",
  "192.168.1.1",
  "169.254.1.1",
  "100.64.0.1",
  "224.0.0.1",
  "::",
  "::1",
  "fe80::1%eth0",
  "fd00::1",
  "::ffff:10.0.0.1",
  "::7f00:1",
  "64:ff9b::a00:1",
  "2002:a00:1::",
  "255.255.255.255",
  "example.com",
  "",
])("%j is not", (address) => {
  expect(isPublicAddress(address)).toBe(false);
});
