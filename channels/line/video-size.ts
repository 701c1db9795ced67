const HEADER_BYTES = 8;
/** A real file has a handful at each level before the one that is wanted. */
const MOST_BOXES = 64;
/** A track's header ends with its matrix, width and height. */
const TRACK_TAIL_BYTES = 44;

/** The contents of the boxes of one type that lie directly in `bytes`. */
function boxesIn(bytes: Buffer, type: string): Buffer[] {
  const found: Buffer[] = [];
  for (let at = 0, seen = 0; at + 2 * HEADER_BYTES <= bytes.length && seen < MOST_BOXES; seen++) {
    const short = bytes.readUInt32BE(at);
    const size = short === 1 ? Number(bytes.readBigUInt64BE(at + HEADER_BYTES)) : short || bytes.length - at;
    const start = at + (short === 1 ? 2 : 1) * HEADER_BYTES;
    if (bytes.toString("latin1", at + 4, at + HEADER_BYTES) === type) found.push(bytes.subarray(start, at + size));
    at += size;
  }
  return found;
}

/** The size at which an MP4 file is shown, if it has a picture. */
export function videoSize(mp4: Buffer): { width: number; height: number } | undefined {
  const tracks = boxesIn(mp4, "moov").flatMap((movie) => boxesIn(movie, "trak"));
  for (const header of tracks.flatMap((track) => boxesIn(track, "tkhd"))) {
    if (header.length < TRACK_TAIL_BYTES) continue;
    const tail = header.subarray(-TRACK_TAIL_BYTES);
    const width = tail.readUInt16BE(36);
    const height = tail.readUInt16BE(40);
    // A phone stores an upright video on its side, with a matrix that turns it.
    const isTurned = tail.readInt32BE(0) === 0;
    if (width > 0 && height > 0) return isTurned ? { width: height, height: width } : { width, height };
  }
  return undefined;
}
