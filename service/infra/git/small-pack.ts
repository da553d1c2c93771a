import { createHash, randomUUID } from "node:crypto";
import { existsSync, mkdirSync, renameSync, writeFileSync } from "node:fs";
import { deflateSync, type Inflate, inflateSync } from "node:zlib";
import type { GitObject } from "./object-reader.ts";
import { CHECKSUM_BYTES, type ObjectFormat } from "./pack.ts";

export const PACK_HEADER_BYTES = 12;
/** The limit on both the pack's size and the total size of its unpacked objects. */
export const SMALL_PACK_BYTES = 256 * 1024;

type Unpacked = Required<GitObject>;

const TYPES = [undefined, "commit", "tree", "blob"];

/** Undefined for a pack that is large, damaged or has deltas. */
export function objectsInSmallPack(pack: Buffer, format: ObjectFormat): Unpacked[] | undefined {
  const end = pack.length - CHECKSUM_BYTES[format];
  if (end < PACK_HEADER_BYTES || pack.toString("latin1", 0, 8) !== "PACK\0\0\0\x02") return undefined;
  const body = pack.subarray(0, end);
  if (!createHash(format).update(body).digest().equals(pack.subarray(end))) return undefined;
  const objects: Unpacked[] = [];
  let [at, room] = [PACK_HEADER_BYTES, SMALL_PACK_BYTES];
  while (at < end) {
    let byte = body[at++] ?? 0;
    const type = TYPES[(byte >> 4) & 7];
    let size = byte & 15;
    for (let weight = 16; byte & 128; weight *= 128) {
      byte = body[at++] ?? 0;
      size += (byte & 127) * weight;
    }
    const inflated = type && size <= room ? inflate(body.subarray(at), size) : undefined;
    if (!type || inflated?.buffer.length !== size) return undefined;
    const content = inflated.buffer;
    objects.push({
      id: createHash(format).update(`${type} ${size}\0`).update(content).digest("hex"),
      type,
      size,
      content,
    });
    at += inflated.engine.bytesWritten;
    room -= size;
  }
  return objects.length === pack.readUInt32BE(8) ? objects : undefined;
}

function inflate(bytes: Buffer, size: number): { buffer: Buffer; engine: Inflate } | undefined {
  try {
    // With `info`, the result also says how much was read.
    return inflateSync(bytes, { info: true, maxOutputLength: size + 1, chunkSize: size + 64 }) as never;
  } catch {
    return undefined;
  }
}

/** Writes loose objects. Returns false if a write fails. */
export function writeLoose(gitDir: string, objects: Unpacked[]): boolean {
  try {
    for (const { id, type, size, content } of objects) {
      const folder = `${gitDir}/objects/${id.slice(0, 2)}`;
      const [path, temporary] = [`${folder}/${id.slice(2)}`, `${folder}/tmp_obj_${randomUUID()}`];
      if (!existsSync(folder)) mkdirSync(folder);
      else if (existsSync(path)) continue;
      const whole = Buffer.concat([Buffer.from(`${type} ${size}\0`), content]);
      writeFileSync(temporary, deflateSync(whole, { level: 0, memLevel: 1, windowBits: 9, chunkSize: size + 256 }));
      renameSync(temporary, path);
    }
    return true;
  } catch {
    return false;
  }
}
