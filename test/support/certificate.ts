import { execFileSync } from "node:child_process";
import { join } from "node:path";

/** A certificate for 127.0.0.1 that signs itself. */
export function writeCertificate(dir) {
  const [certificate, key] = [join(dir, "cert.pem"), join(dir, "key.pem")];
  const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=irc.test";
  const rest = ["-addext", "subjectAltName=IP:127.0.0.1", "-out", certificate, "-keyout", key];
  execFileSync("openssl", [...request.split(" "), ...rest], { stdio: "pipe" });
  return { certificate, key };
}
