import { hash } from "node:crypto";
import { z } from "zod";
import type { ImageDetails } from "../../core/evidence/answer.ts";
import { isRegistryDigest, isRegistryTag } from "../../core/evidence/reference.ts";
import type { AnswerCache } from "./cache.ts";
import { jsonOfBody, type RegistryReply } from "./exchange.ts";
import { RegistryFailure, unexpectedStatus } from "./failure.ts";
import { nextLinkOf } from "./headers.ts";
import {
  configDigestOf,
  detailsOfConfig,
  detailsOfLabels,
  MANIFEST_TYPES,
  parseImageManifest,
  platformDigestOf,
} from "./manifest.ts";
import type { RegistryImage } from "./names.ts";
import { SignedRequests } from "./sign-in.ts";
import { RegistryTransport } from "./transport.ts";

const MAX_DOCUMENT_BYTES = 4 * 1024 * 1024;
const MAX_LIST_BYTES = 8 * 1024 * 1024;
const MAX_PAGES = 200;
/** ECR refuses more. */
const PAGE_SIZE = 1000;
const MAX_NESTING = 3;
const HEAD_NOT_SERVED = [405, 501];
/** A repository whose tags were all deleted has null. */
const TAG_PAGE = z.object({ tags: z.array(z.unknown()).nullable() });

/** The distribution protocol. Each method throws a `RegistryFailure` if it gets no clear answer. */
export class RegistryClient {
  private readonly requests: SignedRequests;

  constructor(cache: AnswerCache, isAllowed: (host: string) => boolean) {
    this.requests = new SignedRequests(new RegistryTransport(cache, isAllowed));
  }

  /** Undefined for a 404, which alone does not prove absence. Docker Hub counts a GET as a pull, but no HEAD. */
  async digest(image: RegistryImage, reference: string, signal: AbortSignal): Promise<string | undefined> {
    const head = await this.request(image, "HEAD", `manifests/${reference}`, signal);
    if (head.status === 404) return undefined;
    if (head.status !== 200 && !HEAD_NOT_SERVED.includes(head.status)) throw unexpectedStatus(head);
    const named = head.status === 200 ? head.headers.get("docker-content-digest") : null;
    if (named !== null) {
      const isManifest = isRegistryDigest(named) && !head.headers.get("content-type")?.includes("html");
      if (!isManifest) throw new RegistryFailure("the registry sent something that is not a manifest");
      if (!isRegistryDigest(reference) || named === reference) return named;
    }
    const body = await this.download(image, "manifests", reference, signal);
    if (!body) return undefined;
    parseImageManifest(body);
    return isRegistryDigest(reference) ? reference : `sha256:${hash("sha256", body)}`;
  }

  /** Undefined for a 404. An index's annotations win over its image's, and those over labels. */
  async details(
    image: RegistryImage,
    digest: string,
    signal: AbortSignal,
    depth = 0,
  ): Promise<ImageDetails | undefined> {
    if (depth > MAX_NESTING) throw new RegistryFailure("the image's indexes are nested too deeply");
    const body = await this.download(image, "manifests", digest, signal);
    if (!body) return undefined;
    const manifest = parseImageManifest(body);
    const own = detailsOfLabels(manifest.annotations);
    if (own.revision && own.source && own.created) return own;
    const [platform, config] = [platformDigestOf(manifest), configDigestOf(manifest)];
    let inner: ImageDetails | undefined = {};
    if (platform) inner = await this.details(image, platform, signal, depth + 1);
    else if (config) {
      const blob = await this.download(image, "blobs", config, signal);
      inner = blob && detailsOfConfig(blob);
    }
    if (!inner) throw new RegistryFailure("the registry lacks a part of the image");
    return { ...inner, ...own };
  }

  async tags(image: RegistryImage, signal: AbortSignal): Promise<string[]> {
    const tags = new Set<string>();
    let [query, bytes] = [`?n=${PAGE_SIZE}`, 0];
    for (let page = 0; page < MAX_PAGES && bytes < MAX_LIST_BYTES; page++) {
      const reply = await this.tagPage(image, query, signal);
      for (const tag of reply.tags) tags.add(tag);
      const next = nextLinkOf(reply.headers.get("link"));
      if (next === undefined) return [...tags];
      // Only the query is taken, so paging stays in the repository. Behind a proxy, a link may name an inner host.
      const nextQuery = URL.parse(next, reply.url.href)?.search;
      if (!nextQuery || nextQuery === query)
        throw new RegistryFailure("the tag list has no valid link to its next page");
      [query, bytes] = [nextQuery, bytes + reply.body.length];
    }
    throw new RegistryFailure("the tag list is too long to read");
  }

  /** Throws unless the repository's tags can be listed. */
  async requireRepository(image: RegistryImage, signal: AbortSignal): Promise<void> {
    await this.tagPage(image, "?n=1", signal);
  }

  private async tagPage(
    image: RegistryImage,
    query: string,
    signal: AbortSignal,
  ): Promise<RegistryReply & { tags: string[] }> {
    const request = { method: "GET", accept: "application/json", maxBytes: MAX_LIST_BYTES, signal } as const;
    const reply = await this.requests.send(image, `${image.repository}/tags/list${query}`, request);
    if (reply.status === 404) throw new RegistryFailure(`${image.host} has no repository of that name, or hides it`);
    if (reply.status !== 200) throw unexpectedStatus(reply);
    const { data } = TAG_PAGE.safeParse(jsonOfBody(reply.body));
    if (!data) throw new RegistryFailure("the registry sent something that is not a tag list");
    return { ...reply, tags: (data.tags ?? []).filter((tag) => typeof tag === "string").filter(isRegistryTag) };
  }

  private async download(
    image: RegistryImage,
    kind: "manifests" | "blobs",
    reference: string,
    signal: AbortSignal,
  ): Promise<Buffer | undefined> {
    const reply = await this.request(image, "GET", `${kind}/${reference}`, signal);
    if (reply.status === 404) return undefined;
    if (reply.status !== 200) throw unexpectedStatus(reply);
    const [algorithm = "", expected] = reference.split(":");
    if (expected && hash(algorithm, reply.body) !== expected) {
      throw new RegistryFailure("the registry sent content that does not match its digest");
    }
    return reply.body;
  }

  private request(
    image: RegistryImage,
    method: "HEAD" | "GET",
    path: string,
    signal: AbortSignal,
  ): Promise<RegistryReply> {
    const accept = path.startsWith("manifests/") ? MANIFEST_TYPES.join(", ") : "*/*";
    return this.requests.send(image, `${image.repository}/${path}`, {
      method,
      accept,
      maxBytes: MAX_DOCUMENT_BYTES,
      signal,
    });
  }
}
