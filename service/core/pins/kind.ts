/** `other` is a git ref or a tool's release. */
export const PIN_KINDS = ["image", "chart", "other"] as const;

export type PinKind = (typeof PIN_KINDS)[number];

/** Images are stored without a kind, as every pin was before there were others. */
export function kindOf({ kind }: { kind?: PinKind }): PinKind {
  return kind ?? "image";
}
