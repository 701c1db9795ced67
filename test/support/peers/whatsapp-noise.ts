// The server's half of WhatsApp Web's Noise XX handshake, and the encrypted frames after it.
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";
import {
  aesDecryptGCM,
  aesEncryptGCM,
  Curve,
  decodeBinaryNode,
  encodeBinaryNode,
  hkdf,
  NOISE_MODE,
  NOISE_WA_HEADER,
  proto,
  sha256,
  WA_CERT_DETAILS,
} from "baileys";

const [root, intermediate, leaf] = [0, 1, 2].map(() => Curve.generateKeyPair());
// In a test's own process, Baileys trusts this peer's root instead of WhatsApp's, so it can talk to nothing else.
WA_CERT_DETAILS.PUBLIC_KEY = root.public;

/** The `NODE_OPTIONS` with which another process trusts this peer. */
export function trustingOptions() {
  const baileys = pathToFileURL(createRequire(import.meta.url).resolve("baileys")).href;
  const source = `import { WA_CERT_DETAILS } from "${baileys}";
    WA_CERT_DETAILS.PUBLIC_KEY = Buffer.from("${Buffer.from(root.public).toString("hex")}", "hex");`;
  return `--import=data:text/javascript,${encodeURIComponent(source)}`;
}

function certificate(subject, issuer) {
  const details = proto.CertChain.NoiseCertificate.Details.encode({ issuerSerial: 0, key: subject.public }).finish();
  return { details, signature: Curve.sign(issuer.private, details) };
}

const CHAIN = proto.CertChain.encode({
  intermediate: certificate(intermediate, root),
  leaf: certificate(leaf, intermediate),
}).finish();

function cipher(key) {
  let counter = 0;
  const iv = () => Buffer.from((counter++).toString(16).padStart(24, "0"), "hex");
  return {
    seal: (bytes, context = Buffer.alloc(0)) => aesEncryptGCM(bytes, key, iv(), context),
    open: (bytes, context = Buffer.alloc(0)) => aesDecryptGCM(bytes, key, iv(), context),
  };
}

/** Calls `opened(clientPayload, send)` after the handshake, and then what that returned with each node, in order. */
export function acceptNoise(socket, opened) {
  const ephemeral = Curve.generateKeyPair();
  let hash = Buffer.from(NOISE_MODE);
  let salt = hash;
  let current;
  const mixHash = (bytes) => ((hash = sha256(Buffer.concat([hash, bytes]))), bytes);
  const derive = (secret) =>
    [0, 32].map((at) => Buffer.from(hkdf(Buffer.from(secret), 64, { salt, info: "" })).subarray(at, at + 32));
  const mixKey = (own, theirs) => {
    const [nextSalt, key] = derive(Curve.sharedKey(own.private, theirs));
    [salt, current] = [nextSalt, cipher(key)];
  };
  const open = (bytes) => [current.open(bytes, hash), mixHash(bytes)][0];
  const write = (bytes) =>
    socket.send(Buffer.concat([Buffer.from(bytes.length.toString(16).padStart(6, "0"), "hex"), bytes]));

  function hello(frame) {
    const theirs = proto.HandshakeMessage.decode(frame.subarray(NOISE_WA_HEADER.length)).clientHello.ephemeral;
    [NOISE_WA_HEADER, theirs, ephemeral.public].forEach(mixHash);
    mixKey(ephemeral, theirs);
    const sealedKey = mixHash(current.seal(leaf.public, hash));
    mixKey(leaf, theirs);
    const serverHello = { ephemeral: ephemeral.public, static: sealedKey, payload: mixHash(current.seal(CHAIN, hash)) };
    write(proto.HandshakeMessage.encode({ serverHello }).finish());
    step = finish;
  }

  function finish(frame) {
    const { clientFinish } = proto.HandshakeMessage.decode(frame);
    mixKey(ephemeral, open(clientFinish.static));
    const payload = proto.ClientPayload.decode(open(clientFinish.payload));
    const [inward, outward] = derive([]).map(cipher);
    const handle = opened(payload, (node) => write(outward.seal(encodeBinaryNode(node))));
    step = async (bytes) => handle(await decodeBinaryNode(inward.open(bytes)));
  }

  let step = hello;
  let queue = Promise.resolve();
  // Baileys puts each frame in a message of its own, so the three bytes of its length can be skipped.
  socket.on("message", (data) => (queue = queue.then(() => step(data.subarray(3)))));
}
