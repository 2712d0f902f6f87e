// A link holds a piece of work after its #, which a browser never sends to the server.

import { asPiece, LONGEST } from "./work.js";

const START = "#work1=";

/** @param {import("./work.js").Piece} piece */
export async function linkTo(piece) {
  const packed = new Blob([JSON.stringify(piece)]).stream().pipeThrough(new CompressionStream("gzip"));
  const bytes = new Uint8Array(await new Response(packed).arrayBuffer());
  const letters = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""))
    .replaceAll("+", "-")
    .replaceAll("/", "_")
    .replaceAll("=", "");
  return location.href.split("#")[0] + START + letters;
}

/** Null if it holds none. A full stop or a bracket after it does no harm. Throws if it is damaged. @param {string} fragment */
export async function pieceIn(fragment) {
  const text = decodeURIComponent(fragment).replace(/\s/g, "");
  if (!text.startsWith(START)) return null;
  const letters = text.slice(START.length).match(/^[\w-]*/)?.[0] ?? "";
  const bytes = Uint8Array.from(atob(letters.replaceAll("-", "+").replaceAll("_", "/")), (c) => c.charCodeAt(0));
  const reader = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip")).getReader();
  const chunks = [];
  for (let room = 4 * LONGEST, read = await reader.read(); !read.done; read = await reader.read()) {
    if ((room -= read.value.length) < 0) throw new RangeError("too long");
    chunks.push(read.value);
  }
  return asPiece(JSON.parse(await new Blob(chunks).text()));
}
