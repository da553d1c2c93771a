import type { CheckFormat } from "./result.ts";

/** The first is the default. Each loads when it is used, since every command's start-up reads this list. */
export const CHECK_FORMATS = {
  text: async (): Promise<CheckFormat> => (await import("./result.ts")).checkText,
  json: async (): Promise<CheckFormat> => (await import("./result.ts")).checkJson,
  github: async (): Promise<CheckFormat> => (await import("./format-github.ts")).checkGithub,
  gitlab: async (): Promise<CheckFormat> => (await import("./format-gitlab.ts")).checkGitlab,
};
