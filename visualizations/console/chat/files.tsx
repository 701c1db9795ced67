import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { FILE_PATH, nameOf, SHOWN_IMAGE_TYPES } from "../../chat/files.ts";
import type { EntryFile } from "../../chat/protocol.ts";
import { useConnection } from "../hooks.ts";
import { fetchWithSecret } from "../secret.ts";

/** The browser has to have begun the download before its address goes. */
const SAVING_MS = 60_000;

async function fetchFile(path: string): Promise<Blob> {
  const response = await fetchWithSecret(path).catch(() => undefined);
  if (!response) throw new Error("The gateway does not answer.");
  if (!response.ok) throw new Error(((await response.json()) as { error: string }).error);
  return response.blob();
}

/** The page's policy takes images only in this form. */
function asDataUrl(blob: Blob): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result as string);
    reader.onerror = () => reject(new Error("The image cannot be read."));
    reader.readAsDataURL(blob);
  });
}

/** A blob has the console's origin, so it gets a type that no browser opens as a page. */
function save(blob: Blob, name: string): void {
  const href = URL.createObjectURL(new Blob([blob], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), SAVING_MS);
}

/** An image is fetched once it is scrolled into view, and any other file only when it is asked for. */
function File({ file, path }: { file: EntryFile; path: string }): VNode {
  const figure = useRef<HTMLElement>(null);
  const [image, setImage] = useState<string>();
  const [problem, setProblem] = useState<string>();
  const [isSaving, setSaving] = useState(false);
  const isConnected = useConnection() === "connected";
  const name = nameOf(file);
  const complain = ({ message }: Error): void => setProblem(message);

  const show = async (): Promise<void> => {
    const blob = await fetchFile(path);
    setProblem(undefined);
    if (SHOWN_IMAGE_TYPES.includes(blob.type)) setImage(await asDataUrl(blob));
  };
  useEffect(() => {
    const mayBeImage = file.kind === "image" || SHOWN_IMAGE_TYPES.includes(file.mimeType);
    if (!mayBeImage || image || !isConnected || !figure.current) return undefined;
    const observer = new IntersectionObserver((changes) => {
      if (!changes.some(({ isIntersecting }) => isIntersecting)) return;
      observer.disconnect();
      show().catch(complain);
    });
    observer.observe(figure.current);
    return () => observer.disconnect();
  }, [isConnected]);

  const download = (): void => {
    if (isSaving) return;
    setSaving(true);
    setProblem(undefined);
    void fetchFile(path)
      .then((blob) => save(blob, name), complain)
      .finally(() => setSaving(false));
  };
  return (
    <figure class="file" ref={figure}>
      {image && <img src={image} alt={name} onError={() => setImage(undefined)} />}
      <button type="button" aria-label={`Download ${name}`} aria-disabled={isSaving} onClick={download}>
        <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
          <path d="M12 4v11M7 10l5 5 5-5M5 20h14" />
        </svg>
        <bdi class="clip">{name}</bdi>
      </button>
      {problem && <small role="alert">{problem}</small>}
    </figure>
  );
}

interface FilesProps {
  sessionKey: string;
  entry: { id: number; files?: EntryFile[] };
  /** Without it, the files that came with none of the entry's messages. */
  messageId?: number;
}

export function Files({ sessionKey, entry: { id, files = [] }, messageId }: FilesProps): VNode {
  return (
    <>
      {files.map((file, index) => {
        const query = new URLSearchParams({ sessionKey, entryId: String(id), index: String(index) });
        return (
          file.messageId === messageId && <File key={index} file={file} path={`${FILE_PATH}?${query.toString()}`} />
        );
      })}
    </>
  );
}
