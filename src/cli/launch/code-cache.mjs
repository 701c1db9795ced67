// V8's bytecode for the bin's chunks. Only the build writes it, beside the code, so it is as trustworthy as the code.
import { basename, dirname, join } from "node:path";

// An `import` of these would read all their lazy exports, and so load more of Node.
const { existsSync, mkdirSync, readFileSync, writeFileSync } = process.getBuiltinModule("node:fs");
const { Script } = process.getBuiltinModule("node:vm");
const { crc32 } = process.getBuiltinModule("node:zlib");

const CHECKSUM_BYTES = 4;

/** @param {string} dir */
const folderIn = (dir) => join(dir, "code-cache", `${process.version}-${process.platform}-${process.arch}`);

/** @param {string} file */
const cacheOf = (file) => join(folderIn(dirname(file)), `${basename(file)}.bin`);

/**
 * V8 checks only its version, its flags and the length of the source, and may crash on damaged bytecode.
 * @param {Buffer} source
 * @param {Buffer} bytecode
 */
const checksum = (source, bytecode) => crc32(bytecode, crc32(source));

/**
 * @param {string} file
 * @param {Buffer} source
 * @param {Buffer} [cachedData]
 */
const scriptOf = (file, source, cachedData) =>
  new Script(`(function (exports, require, module, __filename, __dirname) {${source.toString()}\n})`, {
    filename: file,
    cachedData,
  });

/**
 * @param {string} file
 * @param {Buffer} source
 */
function bytecodeFor(file, source) {
  try {
    const stored = readFileSync(cacheOf(file));
    const bytecode = stored.subarray(CHECKSUM_BYTES);
    return stored.readUInt32BE() === checksum(source, bytecode) ? bytecode : undefined;
  } catch {
    return undefined;
  }
}

/**
 * Whether this Node built the chunks in a folder.
 * @param {string} dir
 */
export const hasCodeCache = (dir) => existsSync(folderIn(dir));

/**
 * A CommonJS file as a script whose value is its function. Without sound bytecode, it is compiled as usual.
 * @param {string} file
 */
export function compile(file) {
  const source = readFileSync(file);
  return scriptOf(file, source, bytecodeFor(file, source));
}

/** @param {string} file */
export function writeCodeCache(file) {
  const { setFlagsFromString } = process.getBuiltinModule("node:v8");
  const source = readFileSync(file);
  // V8 would leave out every function that has not run. The cache records the flags, so they are put back first.
  setFlagsFromString("--no-lazy");
  // Node 20 shows the name that is in the cache, so it must not be a path of this machine.
  const script = scriptOf(`chartroom/dist/${basename(file)}`, source);
  setFlagsFromString("--lazy");
  const bytecode = script.createCachedData();
  const header = Buffer.alloc(CHECKSUM_BYTES);
  header.writeUInt32BE(checksum(source, bytecode));
  mkdirSync(folderIn(dirname(file)), { recursive: true });
  writeFileSync(cacheOf(file), Buffer.concat([header, bytecode]));
}
