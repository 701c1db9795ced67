import { execFile } from "node:child_process";
import { posix } from "node:path";
import { promisify } from "node:util";
import type { Media } from "../../machines/transcript.ts";
import { ChannelError } from "../contract.ts";
import { fileNameOf } from "../shared/content.ts";
import { DOWNLOAD_LIMIT_MB, MAX_MEDIA_BYTES } from "../shared/download.ts";

/** Where Messages keeps files and stickers, and imsg its converted copies. */
const READABLE = /^\/.*\/Library\/(?:Messages\/(?:Attachments|StickerCache)|Caches\/imsg\/converted-attachments)\//s;

const quoted = (text: string): string => `'${text.replaceAll("'", "'\\''")}'`;

/** Files on the Mac that runs Messages, which is this machine or one that `ssh` reaches. */
export class MacFiles {
  constructor(private readonly remoteHost: string | undefined) {}

  async read(path: string, signal: AbortSignal): Promise<Buffer> {
    if (!READABLE.test(posix.normalize(path))) {
      throw new ChannelError("permanent", "The file is not among the attachments of Messages");
    }
    return this.#run(`cat ${quoted(path)}`, signal).catch((error: NodeJS.ErrnoException) => {
      if (error.code !== "ERR_CHILD_PROCESS_STDIO_MAXBUFFER") throw error;
      throw new ChannelError("permanent", `The file is larger than ${DOWNLOAD_LIMIT_MB} MB`);
    });
  }

  /** imsg sends a file by its path, and keeps a copy of its own. Messages tells the file's type from its name. */
  async lend<T>(media: Media, signal: AbortSignal, use: (path: string) => Promise<T>): Promise<T> {
    const name = await fileNameOf(media);
    const folder = (await this.#run("mktemp -d", signal)).toString().trim();
    try {
      await this.#run(`cat > ${quoted(`${folder}/${name}`)}`, signal, Buffer.from(media.data, "base64"));
      return await use(`${folder}/${name}`);
    } finally {
      // A folder that stays behind must not make a delivered file count as failed.
      this.#run(`rm -r ${quoted(folder)}`).catch(() => {});
    }
  }

  async #run(script: string, signal?: AbortSignal, input?: Buffer): Promise<Buffer> {
    const { remoteHost } = this;
    const program = remoteHost ? "ssh" : "sh";
    const args = remoteHost ? ["-o", "BatchMode=yes", remoteHost, script] : ["-c", script];
    const running = promisify(execFile)(program, args, { signal, maxBuffer: MAX_MEDIA_BYTES, encoding: "buffer" });
    running.child.stdin?.on("error", () => {}).end(input);
    return (await running).stdout;
  }
}
