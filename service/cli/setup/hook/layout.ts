import type { HookConfig } from "./config.ts";
import type { FileEdits } from "./file-edits.ts";

export const HOST_NAMES = ["git", "gitolite", "gitea", "forgejo", "gitlab"] as const;

export type HostName = (typeof HOST_NAMES)[number];

/** What the administrator pointed at. */
export interface Target {
  /** Absolute. A git directory or, with `all`, the folder that holds the host's repositories. */
  path: string;
  all: boolean;
  /** The host's server-wide hooks folder, where it cannot be found. */
  hooksDir?: string;
}

export interface HostedRepository {
  gitDir: string;
  /** The name that people know it by. */
  title?: string;
}

/** Where the hook goes on one host, for one repository or for all. Working it out changes nothing. */
export interface Layout {
  host: HostName;
  /** Our pre-receive hook and its post-receive twin, which must be executable. */
  hooks: { preReceive: string; postReceive: string };
  configFile: string;
  /** The repositories that it covers. Server-wide, only those with a policy file are guarded. */
  repositories: HostedRepository[];
  /** Those that it leaves to a hook of their own, where they are not among `repositories`. */
  selfGuarded?: HostedRepository[];
  /** Why the host would not run the hook in this repository, with the fix. */
  obstacle(gitDir: string): Promise<string | undefined>;
  /** Safe to repeat. Gives what the administrator still has to do. */
  install(edits: FileEdits, config: HookConfig): Promise<string[]>;
  /** Puts back what was there. Gives what the administrator still has to do. */
  uninstall(): Promise<string[]>;
}

export interface Host {
  /** Whether the path looks like this host's. */
  recognises(target: Target): Promise<boolean>;
  layoutOf(target: Target): Promise<Layout>;
}
