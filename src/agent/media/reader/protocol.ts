// What the gateway and a reader process say to each other. The reader is JavaScript, so that Node 20 runs it unbuilt.

/** How much of a PDF is read. */
export interface PdfBounds {
  pages: number;
  characters: number;
  /** Pages without text that are drawn. */
  pictures: number;
}

/** A picture comes back as a JPEG within these. */
export interface PictureBounds {
  side: number;
  bytes: number;
}

export type Job = { bytes: Uint8Array; picture: PictureBounds } & (
  | { type: "pdf"; bounds: PdfBounds }
  | { type: "heic" | "image" }
);

/** Why a file was not read to its end. */
export type Stop = "damaged" | "encrypted" | "too_slow" | "too_complex";

export type Finding =
  | { type: "pdf"; pages: number; isEncrypted: boolean }
  /** A page that cannot be read has no text. */
  | { type: "page"; text?: string; isScan: boolean }
  /** Of the image, or of the last page that was reported. */
  | { type: "picture"; jpeg: Uint8Array };

/** The last report. `error` is a fault of the reader's own, such as a library that is not installed. */
export interface End {
  type: "end";
  stop?: Stop;
  error?: string;
}

export type Report = (finding: Finding) => void;
