import { expect, test } from "vitest";
import { gitWords, gitWordsForHook } from "../../../service/infra/git/words.ts";

test.each([
  [
    "fatal: could not read Password for 'https://SECRET@git.test': no",
    "fatal: could not read Password for 'https://git.test': no",
  ],
  ["warning: invalid credential line: SECRET\nfatal: no", "warning: invalid credential line fatal: no"],
  ["fatal: credential url cannot be parsed: SECRET", "fatal: credential url cannot be parsed"],
  ["remote: \nremote: error:   \nremote: error: frozen   \nerror:\n", "remote: error: frozen"],
])("%j is shown as %j", (stderr, shown) => expect(gitWords(stderr)).toBe(shown));

test.each([
  [
    "https://git.test/ops/fleet.git",
    "fatal: unable to access 'https://git.test/ops/fleet.git/': Could not resolve host: git.test",
    "fatal: unable to access 'URL': Could not resolve host: HOST",
  ],
  [
    "https://git.test/a.git",
    "fatal: repository 'https://other.test/?token=SECRET' not found",
    "fatal: repository 'URL' not found",
  ],
  [
    "git@git.test:ops/fleet.git",
    "git@git.test: Permission denied (publickey).",
    "HOST: Permission denied (publickey).",
  ],
  [
    "git@git.test:ops/fleet.git",
    "error: failed to push some refs to 'git.test:ops/fleet.git'",
    "error: failed to push some refs to 'HOST:PATH.git'",
  ],
  [
    "ssh://git@[::1]:2222/ops/fleet",
    "ssh: connect to host ::1 port 2222: refused",
    "ssh: connect to host HOST port 2222: refused",
  ],
  [
    "/srv/git/c++ (old).git",
    "fatal: '/srv/git/c++ (old).git' does not appear to be one",
    "fatal: 'URL' does not appear to be one",
  ],
  ["https://git.test/a.git", "+ echo password=SECRET\n12:00:00 trace: run SECRET\nfatal: no", "fatal: no"],
])("a hook learns nothing of %s from %j", (url, stderr, shown) => expect(gitWordsForHook(stderr, url)).toBe(shown));
