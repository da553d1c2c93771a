import { z } from "zod";

export const EVIDENCE_TRIAL_PATH = "/hook/evidence-trial";
/** Below the minute after which the usual proxies give up. */
export const EVIDENCE_TRIAL_MS = 45_000;

const sourceTrialSchema = z.object({
  url: z.string(),
  /** `unused`: no pin gives a `{name}` to try it with. `slow`: the trial ended first. */
  outcome: z.enum(["ok", "not-allowed", "failed", "slow", "unused"]),
  cause: z.string().optional(),
  /** How many hashes the pins have that it is named for, and how many of those it has. */
  hashes: z.number(),
  found: z.number(),
});

const hashedPinSchema = z.object({ place: z.string(), hashes: z.array(z.string().regex(/^[0-9a-f]{7,64}$/)) });

const registryTrialSchema = z.object({
  host: z.string(),
  isAllowed: z.boolean(),
  /** The policy's settings that need it, such as "missing: refuse". */
  neededBy: z.array(z.string()),
  /** How many different values the pins have there. Not all need have been asked for. */
  values: z.number(),
  found: z.number(),
  absent: z.array(z.string()),
  unknown: z.array(z.object({ value: z.string(), cause: z.string() })),
});

export const evidenceTrialSchema = z.object({
  sources: z.array(sourceTrialSchema),
  /** Hashes that no named source has. They may yet be commits of the guarded repository. */
  unplaced: z.array(hashedPinSchema),
  registries: z.array(registryTrialSchema),
});

export type SourceTrial = z.infer<typeof sourceTrialSchema>;
export type HashedPin = z.infer<typeof hashedPinSchema>;
export type RegistryTrial = z.infer<typeof registryTrialSchema>;
export type EvidenceTrial = z.infer<typeof evidenceTrialSchema>;
