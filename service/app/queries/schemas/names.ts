import { z } from "zod";
import { isKeyId } from "../../../core/names/key-names.ts";
import { auditEntrySchema, line } from "./actions.ts";
import { maybeText, namedSchema, text } from "./common.ts";

export const forgetRequestSchema = namedSchema(
  "ForgetRequest",
  z.strictObject({
    repository: line(1000).describe("Any of the repository's names."),
    reason: line(500).optional().describe("Why. The audit list shows it."),
    purge: z.boolean().optional().describe("Delete its records now, and not in 30 days. That cannot be undone."),
  }),
);

export const forgottenSchema = namedSchema(
  "Forgotten",
  auditEntrySchema.extend({ notes: z.array(text).describe("What the caller should also know.") }),
);

export const keyNameRequestSchema = namedSchema(
  "KeyNameRequest",
  z.strictObject({
    key: line(100)
      .refine(isKeyId, "must be a key as the host reports it: deploy-key-3, key-17 or a fingerprint such as SHA256:...")
      .describe("As the host reports it: `deploy-key-3`, `key-17` or a fingerprint."),
    name: line(60)
      .regex(/^[\p{L}\p{N}][\p{L}\p{M}\p{N}._/-]*$/u, 'must be letters, digits, ".", "_", "/" or "-", such as flux-eu')
      .refine((it) => !isKeyId(it), "must not look like a key's id")
      .nullable()
      .describe("Null takes it away."),
    host: line(100).optional().describe("The name in the host's token. With neither, wherever the key has pushed."),
    repository: line(1000).optional().describe("Any of a repository's names. If it has a host, that is meant."),
  }),
);

export const keyNamesSchema = namedSchema(
  "KeyNames",
  z.object({
    items: z.array(
      z.object({
        key: text,
        name: maybeText.describe("Null for a key that has pushed and has no name."),
        host: maybeText,
        repository: maybeText.describe("Set for a repository with a token of its own, whose host is not known."),
        repositoryName: maybeText,
        authors: z.array(text).describe("Whose commits it has pushed."),
      }),
    ),
  }),
);

export type ForgetRequest = z.infer<typeof forgetRequestSchema>;
export type ForgottenView = z.infer<typeof forgottenSchema>;
export type KeyNameRequest = z.infer<typeof keyNameRequestSchema>;
export type KeyView = z.infer<typeof keyNamesSchema>["items"][number];
