import type { HookConfig } from "../hook/config.ts";

export const BUNDLE_HOSTS = ["gitlab", "gitlab-global", "gitlab-chart", "github-enterprise", "ghes"] as const;

export type BundleHost = (typeof BUNDLE_HOSTS)[number];

export interface BundleFile {
  path: string;
  content: string;
  mode: number;
}

export interface BundleInput {
  /** With a private CA as `ca_text`, since no path of this machine holds on the host. */
  config: HookConfig;
  /** What to call the bundle in the next steps, quoted for sh. */
  out: string;
}

export interface Bundle {
  /** One file, or those of a folder. */
  content: string | Buffer | BundleFile[];
  isExecutable?: boolean;
  /** What the administrator does next. Commands are indented. */
  steps: string[];
  warnings?: string[];
}
