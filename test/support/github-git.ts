import { spawn } from "node:child_process";
import { buffer } from "node:stream/consumers";
import { baseEnv } from "./process.ts";

/** Answers one request of git's HTTP protocol with `git http-backend`. Gives `{status, headers, body}`. */
export async function serveGit(repo, request, path, query, body) {
  const settings = ["http.receivepack=true", "uploadpack.allowAnySHA1InWant=true", "receive.hideRefs=refs/pull"];
  if (repo.protection) settings.push(`core.hooksPath=${repo.protection.hooks()}`);
  const child = spawn("git", [...settings.flatMap((setting) => ["-c", setting]), "http-backend"], {
    stdio: ["pipe", "pipe", "ignore"],
    env: {
      ...baseEnv,
      GIT_PROJECT_ROOT: repo.bare,
      GIT_HTTP_EXPORT_ALL: "1",
      GIT_PROTOCOL: request.headers["git-protocol"] ?? "",
      PATH_INFO: path,
      QUERY_STRING: query,
      REQUEST_METHOD: request.method,
      CONTENT_TYPE: request.headers["content-type"] ?? "",
      CONTENT_LENGTH: String(body.length),
      HTTP_CONTENT_ENCODING: request.headers["content-encoding"] ?? "",
    },
  });
  child.stdin.on("error", () => {}).end(body);
  const output = await buffer(child.stdout);
  const end = output.indexOf("\r\n\r\n");
  const lines = output.subarray(0, end).toString().split("\r\n");
  const { Status = "200", ...headers } = Object.fromEntries(lines.map((line) => line.split(": ")));
  return { status: Number.parseInt(Status, 10), headers, body: output.subarray(end + 4) };
}
