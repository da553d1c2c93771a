/** What a registry says. Only a registry that is sure says `absent`: any failure is `unknown`. */
export type Answer<T> =
  | { outcome: "present"; value: T }
  | { outcome: "absent" }
  /** `cause` ends the sentence "It could not be asked: ...". It holds no credentials. */
  | { outcome: "unknown"; cause: string };

/** What an image or a chart says of how it was built. */
export interface ImageDetails {
  /** Its `org.opencontainers.image.revision`. */
  revision?: string;
  /** Its `org.opencontainers.image.source`. */
  source?: string;
  /** In milliseconds since 1970. */
  created?: number;
}

/** Reports one look-up, for metrics. A cached answer takes no request. */
export type OnLookup = (lookup: {
  kind: "source" | "manifest" | "details" | "tags";
  outcome: Answer<unknown>["outcome"];
  isCached: boolean;
  seconds: number;
}) => void;
