import { execFileSync } from "node:child_process";

/** Tests import the source, while the command line and the worker threads run from `dist/`. Both must be the same code. */
export default function setup(project) {
  const build = () => void execFileSync("npm", ["run", "--silent", "build"], { stdio: "inherit" });
  build();
  project.onTestsRerun(build);
}
