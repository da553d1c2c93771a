import { z } from "zod";
import type { ImageDetails } from "../../core/evidence/answer.ts";
import { isRegistryDigest } from "../../core/evidence/reference.ts";
import { printable } from "../../core/format/text.ts";
import { jsonOfBody } from "./exchange.ts";
import { RegistryFailure } from "./failure.ts";

/** A registry may answer 404 for a tag whose type is not accepted. */
export const MANIFEST_TYPES = [
  "application/vnd.oci.image.index.v1+json",
  "application/vnd.oci.image.manifest.v1+json",
  "application/vnd.docker.distribution.manifest.list.v2+json",
  "application/vnd.docker.distribution.manifest.v2+json",
];
const IMAGE_CONFIG_TYPES = [
  "application/vnd.oci.image.config.v1+json",
  "application/vnd.docker.container.image.v1+json",
];
const LONGEST_LABEL = 512;
const RFC_3339 = /^\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:\d\d)$/i;

const LABELS = z.record(z.string(), z.unknown()).catch({});
const DESCRIPTOR = z.object({
  mediaType: z.string().catch(""),
  digest: z.string().refine(isRegistryDigest),
  annotations: LABELS,
  platform: z.object({ os: z.string(), architecture: z.string() }).optional().catch(undefined),
});
const MANIFEST = z
  .object({
    schemaVersion: z.literal(2),
    annotations: LABELS,
    manifests: z.array(DESCRIPTOR).optional(),
    config: DESCRIPTOR.optional(),
  })
  .refine(({ manifests, config }) => manifests ?? config);
const CONFIG = z.object({
  created: z.string().catch(""),
  config: z.object({ Labels: LABELS }).catch({ Labels: {} }),
});

export type ImageManifest = z.infer<typeof MANIFEST>;

export function parseImageManifest(body: Buffer): ImageManifest {
  const { data } = MANIFEST.safeParse(jsonOfBody(body));
  if (!data) throw new RegistryFailure("the registry sent something that is not a manifest");
  return data;
}

/** The digest of an index's image. Always the same platform where there is a choice, so that two builds compare. */
export function platformDigestOf({ manifests = [] }: ImageManifest): string | undefined {
  const images = manifests.filter(
    ({ platform, annotations }) => platform?.os !== "unknown" && !("vnd.docker.reference.type" in annotations),
  );
  const usual = images.find(({ platform }) => platform?.os === "linux" && platform.architecture === "amd64");
  return (usual ?? images[0])?.digest;
}

/** Undefined for a chart or another artifact, whose config has no labels. */
export function configDigestOf({ config }: ImageManifest): string | undefined {
  return config && IMAGE_CONFIG_TYPES.includes(config.mediaType) ? config.digest : undefined;
}

/** Has only the keys that are known. */
export function detailsOfLabels(labels: Record<string, unknown>): ImageDetails {
  const label = (name: string): string | undefined => {
    const text = labels[name];
    return typeof text === "string" && text && text.length <= LONGEST_LABEL && printable(text) === text
      ? text
      : undefined;
  };
  const revision = label("org.opencontainers.image.revision");
  const source = label("org.opencontainers.image.source");
  const created = timeOf(label("org.opencontainers.image.created") ?? label("org.label-schema.build-date"));
  return { ...(revision && { revision }), ...(source && { source }), ...(created !== undefined && { created }) };
}

export function detailsOfConfig(body: Buffer): ImageDetails {
  const { data } = CONFIG.safeParse(jsonOfBody(body));
  if (!data) throw new RegistryFailure("the image's config is not a JSON object");
  const details = detailsOfLabels(data.config.Labels);
  // The label may be the base image's, and a reproducible build sets the config's own time far back.
  const times = [details.created, timeOf(data.created)].filter((time) => time !== undefined);
  return times.length > 0 ? { ...details, created: Math.max(...times) } : details;
}

function timeOf(text = ""): number | undefined {
  const time = RFC_3339.test(text) ? Date.parse(text) : Number.NaN;
  return Number.isNaN(time) ? undefined : time;
}
