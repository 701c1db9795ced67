// The files in the chats, and the message fields that describe them.
import { badRequest } from "./errors.ts";

const DOWNLOAD_LIMIT = 20 * 1024 * 1024;

export function createFiles() {
  const contents = new Map();

  function store(data, fields) {
    const id = `file-${contents.size + 1}`;
    contents.set(id, Buffer.from(data));
    return { file_id: id, file_unique_id: `unique-${id}`, file_size: contents.get(id).length, ...fields };
  }

  return {
    read: (path) => contents.get(path.replace(/^files\//, "")),
    getFile({ file_id: id }) {
      if (!contents.has(id)) throw badRequest("invalid file_id");
      if (contents.get(id).length > DOWNLOAD_LIMIT) throw badRequest("file is too big");
      return { file_id: id, file_unique_id: `unique-${id}`, file_path: `files/${id}` };
    },
    /** Each returns fields for a message: `dm(ana, "caption", media.photo(bytes))`. */
    media: {
      photo: (data) => ({
        photo: [store("thumbnail", { width: 90, height: 60 }), store(data, { width: 1280, height: 853 })],
      }),
      document: (data, fileName, mimeType) => ({ document: store(data, { file_name: fileName, mime_type: mimeType }) }),
      audio: (data) => ({ audio: store(data, { duration: 2 }) }),
      video: (data) => ({ video: store(data, { duration: 2, width: 640, height: 360 }) }),
      voice: (data) => ({ voice: store(data, { duration: 2, mime_type: "audio/ogg" }) }),
    },
  };
}
