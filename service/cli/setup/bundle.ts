import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { posix } from "node:path";
import { codeOf, UserError } from "../../core/errors.ts";
import { printable } from "../../core/format/text.ts";
import { peekToken, type TokenClaims } from "../../infra/auth/tokens.ts";
import { printWarning } from "../../infra/terminal.ts";
import { auditMinted } from "../admin/token-audit.ts";
import type { Bundle, BundleHost, BundleInput } from "./bundle/bundle.ts";
import { enterpriseBundle } from "./bundle/enterprise.ts";
import { chartBundle, globalBundle, projectBundle, tokenInTarball } from "./bundle/gitlab.ts";
import { readHooksTarball, type TarEntry } from "./bundle/tarball.ts";
import { writeBundle } from "./bundle/write.ts";
import { type HookConfig, shellQuote } from "./hook/config.ts";
import { type HookOptions, hookConfig, settingsWithoutToken } from "./hook-settings.ts";

export interface BundleOptions extends HookOptions {
  host: BundleHost;
  out?: string;
  merge?: string;
  tokenFile?: string;
}

interface Kind {
  make(input: BundleInput, existing?: TarEntry[]): Bundle | Promise<Bundle>;
  /** The default host name for a new token. Absent if the bundle is for one repository. */
  server?: string;
}

const ENTERPRISE: Kind = { make: enterpriseBundle, server: "github-enterprise" };
const KINDS: Record<BundleHost, Kind> = {
  gitlab: { make: projectBundle },
  "gitlab-global": { make: globalBundle, server: "gitlab" },
  "gitlab-chart": { make: chartBundle, server: "gitlab" },
  "github-enterprise": ENTERPRISE,
  ghes: ENTERPRISE,
};

/** Extracts only the certificates, so that a private key in the same file stays out of the bundle. */
function certificatesIn(path: string): string {
  let text: string;
  try {
    text = readFileSync(path, "utf8");
  } catch (error) {
    throw new UserError(
      `Cannot read ${path} (${codeOf(error)}). --ca-file is copied into the bundle from this machine.`,
    );
  }
  const certificates = text.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g);
  if (!certificates) throw new UserError(`${path} holds no certificate. Give --ca-file in PEM format.`);
  return certificates.join("\n").replaceAll("\r", "");
}

/**
 * Floors are stored under the token's name, so a repository keeps its existing name, and a new one gets a unique name.
 */
function claimsFor({ host, name }: BundleOptions, existing: TarEntry[] = []): TokenClaims {
  const { server } = KINDS[host];
  if (server) return { role: "hook", host: name ?? server };
  const installed = name ? undefined : peekToken(tokenInTarball(existing) ?? "");
  if (installed) return { role: "hook", repository: installed.repository, host: installed.host };
  return { role: "hook", repository: name ?? `gitlab-${randomBytes(4).toString("hex")}` };
}

function configFor(options: BundleOptions, existing?: TarEntry[]): HookConfig {
  const kind = KINDS[options.host];
  // Enterprise Server can enable a hook for one repository.
  const isForOne = !kind.server || (kind === ENTERPRISE && peekToken(options.token ?? "")?.repository !== undefined);
  const config = options.tokenFile
    ? { ...settingsWithoutToken(options, !isForOne), token: "", token_file: options.tokenFile }
    : hookConfig(options, () => claimsFor(options, existing), !isForOne);
  return { ...config, ca_file: undefined, ca_text: options.caFile && certificatesIn(options.caFile) };
}

function checkFlags({ host, merge, tokenFile }: BundleOptions, out: string | undefined): void {
  if (merge !== undefined && host !== "gitlab") throw new UserError("--merge is only for --host gitlab.");
  if (tokenFile !== undefined && !posix.isAbsolute(tokenFile)) {
    throw new UserError("--token-file must be an absolute path on the host.");
  }
  if (!out && host === "gitlab-global") throw new UserError("This bundle is a folder. Say where with --out.");
  if (!out && host === "gitlab" && process.stdout.isTTY) {
    throw new UserError("This bundle is a tarball. Give --out, or redirect the output.");
  }
}

function tokenLine({ token, token_file, scope }: HookConfig): string {
  const mint = `highwater token --${scope ? "host" : "repository"} NAME`;
  if (token_file) return `It holds no token. First put one from "${mint}" at ${token_file} on the host.`;
  const { repository, host } = peekToken(token) ?? {};
  return `Its token is for "${repository ?? host}". Each ${repository ? "repository" : "server"} needs a --name of its own, and keeps it.`;
}

export async function bundle(options: BundleOptions): Promise<number> {
  const out = options.out === "-" ? undefined : options.out;
  checkFlags(options, out);
  const existing = options.merge === undefined ? undefined : await readHooksTarball(options.merge);
  const config = configFor(options, existing);
  const shown = out && !/^[\w./][\w./-]*$/.test(out) ? shellQuote(out) : (out ?? "BUNDLE");
  const made = await KINDS[options.host].make({ config, out: shown }, existing);
  if (out) writeBundle(made, out);
  else if (!Array.isArray(made.content)) process.stdout.write(made.content);
  if (!options.token) await auditMinted(options, config.token);
  const lines = [`Wrote ${out ?? "the bundle"}. ${tokenLine(config)}`, ...made.steps];
  (out ? process.stdout : process.stderr).write(`${lines.map(printable).join("\n")}\n`);
  for (const warning of made.warnings ?? []) printWarning(warning);
  return 0;
}
