import type { HookConfig } from "./config.ts";
import type { FileEdits } from "./file-edits.ts";

export const HOST_NAMES = ["git", "gitolite", "gitea", "forgejo", "gitlab"] as const;

export type HostName = (typeof HOST_NAMES)[number];

/** The path and flags that the administrator gave. */
export interface Target {
  /** Absolute. A git directory or, with `all`, the folder that holds the host's repositories. */
  path: string;
  all: boolean;
  /** The host's server-wide hooks folder, for when it cannot be detected. */
  hooksDir?: string;
}

export interface HostedRepository {
  gitDir: string;
  /** The name that people know it by. */
  title?: string;
}

/** Where the hook goes on one host, for one repository or for all. Computing a layout changes no files. */
export interface Layout {
  host: HostName;
  /** The paths of our two hooks, which must be executable. */
  hooks: { preReceive: string; postReceive: string };
  configFile: string;
  /** The repositories that it covers. Server-wide, the hook's `scope` says which are guarded. */
  repositories: HostedRepository[];
  /** Repositories that have their own Highwater hook, if they are not listed in `repositories`. */
  selfGuarded?: HostedRepository[];
  /** Whether a repository was installed by itself. Its hook then takes the place of the server-wide one. */
  hasOwnHook(gitDir: string): boolean;
  /** Why the host would not run the hook in this repository, with the fix. */
  obstacle(gitDir: string): Promise<string | undefined>;
  /** Safe to repeat. Returns notes on what the administrator still has to do. */
  install(edits: FileEdits, config: HookConfig): Promise<string[]>;
  /** Restores what was there before. Returns notes on what the administrator still has to do. */
  uninstall(): Promise<string[]>;
}

export interface Host {
  /** Whether the path looks like this host's. */
  recognises(target: Target): Promise<boolean>;
  layoutOf(target: Target): Promise<Layout>;
}
