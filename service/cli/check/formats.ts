import type { CheckFormat } from "./result.ts";

/** The first is the default. Each loads when it is used, since every command's start-up reads this list. */
export const CHECK_FORMATS = {
  text: async (): Promise<CheckFormat> => (await import("./result.ts")).formatCheckText,
  json: async (): Promise<CheckFormat> => (await import("./result.ts")).formatCheckJson,
  github: async (): Promise<CheckFormat> => (await import("./format-github.ts")).formatCheckGithub,
  gitlab: async (): Promise<CheckFormat> => (await import("./format-gitlab.ts")).formatCheckGitlab,
};
