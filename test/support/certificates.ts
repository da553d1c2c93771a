import { readFileSync } from "node:fs";
import { isIP } from "node:net";
import { join } from "node:path";
import { run, scratch } from "./process.ts";
import { tool } from "./tools.ts";

/** A private CA's certificate or, given that CA, one for a name. Gives `{cert, key, certFile, keyFile}`. */
export async function certificate(name, ca) {
  const folder = scratch("certificate");
  const [certFile, keyFile] = [join(folder, "cert.pem"), join(folder, "key.pem")];
  const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2".split(" ");
  const extensions = [`subjectAltName=${isIP(name) ? "IP" : "DNS"}:${name}`, "basicConstraints=CA:FALSE"].flatMap(
    (it) => ["-addext", it],
  );
  const signed = ca ? ["-CA", ca.certFile, "-CAkey", ca.keyFile, ...extensions] : [];
  const args = [...request, "-subj", `/CN=${name}`, "-out", certFile, "-keyout", keyFile, ...signed];
  const { status, text } = await run(tool("openssl"), args);
  if (status !== 0) throw new Error(text);
  return { certFile, keyFile, cert: readFileSync(certFile), key: readFileSync(keyFile) };
}
