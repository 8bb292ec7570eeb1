import { open } from 'node:fs/promises';
import { pipeline } from 'node:stream';
import { inMegabytes, MAX_UNPACKED_BYTES } from './limits.js';

export type Bytes = AsyncIterable<Buffer>;

const FIRST_CHUNK_BYTES = 64 * 1024;
const CHUNK_BYTES = 1024 * 1024;

/**
 * A file from an offset on. The next chunk is fetched while the caller works on this one.
 * With `reusesMemory`, a chunk is overwritten once the next is asked for.
 */
export async function* fileBytes(path: string, offset: number, reusesMemory = false): Bytes {
  const file = await open(path);
  const inUse: Buffer[] = [];
  const fetch = async (size: number): Promise<Buffer> => {
    const target = inUse.length === 2 ? inUse.shift()! : Buffer.allocUnsafe(size);
    if (reusesMemory && size === CHUNK_BYTES) inUse.push(target);
    const { buffer, bytesRead } = await file.read(target, 0, size, offset);
    offset += bytesRead;
    return buffer.subarray(0, bytesRead);
  };
  let next = fetch(FIRST_CHUNK_BYTES);
  try {
    for (let chunk; (chunk = await next).length > 0;) {
      next = fetch(CHUNK_BYTES);
      next.catch(() => undefined);
      yield chunk;
    }
  } finally {
    await file.close();
  }
}

export const isGzip = (start: Buffer): boolean => start[0] === 0x1f && start[1] === 0x8b;

export async function* gunzip(bytes: Bytes): Bytes {
  const { createGunzip } = await import('node:zlib');
  let size = 0;
  // A failure of the source reaches the loop below, through the stream that the pipeline destroys.
  for await (const chunk of pipeline(bytes, createGunzip({ chunkSize: CHUNK_BYTES }), () => undefined) as Bytes) {
    if ((size += chunk.length) > MAX_UNPACKED_BYTES)
      throw Object.assign(new Error(`it unpacks to more than ${inMegabytes(MAX_UNPACKED_BYTES)}`), { code: 'EFBIG' });
    yield chunk;
  }
}

/** The encoding that a byte-order mark declares, such as the UTF-16 of a PowerShell redirect. */
export async function declaredEncoding(start: Buffer): Promise<string> {
  // No mark starts with an ASCII byte, which spares nearly every run the loading of the library.
  return (start[0]! > 0x7f && (await import('@exodus/bytes/encoding-lite.js')).getBOMEncoding(start)) || 'utf-8';
}

export async function* toUtf8(bytes: Bytes, encoding: string): Bytes {
  const decoder = new TextDecoder(encoding);
  for await (const chunk of bytes) yield Buffer.from(decoder.decode(chunk, { stream: true }));
}

export async function firstBytes(bytes: Bytes, count: number): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let length = 0;
  for await (const chunk of bytes) {
    chunks.push(chunk);
    if ((length += chunk.length) >= count) break;
  }
  return Buffer.concat(chunks, Math.min(length, count));
}
