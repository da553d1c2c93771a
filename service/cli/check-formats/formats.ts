import type { CheckFormat } from "./result.ts";

/** The first is the default. Each loads when it is used, since every command's start-up reads this list. */
export const CHECK_FORMATS = {
  text: async (): Promise<CheckFormat> => (await import("./text.ts")).checkText,
  json: async (): Promise<CheckFormat> => (await import("./json.ts")).checkJson,
  github: async (): Promise<CheckFormat> => (await import("./github.ts")).checkGithub,
  gitlab: async (): Promise<CheckFormat> => (await import("./gitlab.ts")).checkGitlab,
};
