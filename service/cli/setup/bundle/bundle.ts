import type { HookConfig } from "../hook/config.ts";

export const BUNDLE_HOSTS = ["gitlab", "gitlab-global", "gitlab-chart", "github-enterprise", "ghes"] as const;

export type BundleHost = (typeof BUNDLE_HOSTS)[number];

export interface BundleFile {
  path: string;
  content: string;
  mode: number;
}

export interface BundleInput {
  /** A private CA is given as `ca_text`, since a path on this machine means nothing on the host. */
  config: HookConfig;
  /** The bundle's path as shown in the next steps, quoted for sh. */
  out: string;
}

export interface Bundle {
  /** The content of a single file, or the files of a folder. */
  content: string | Buffer | BundleFile[];
  isExecutable?: boolean;
  /** What the administrator does next. Commands are indented. */
  steps: string[];
  warnings?: string[];
}
