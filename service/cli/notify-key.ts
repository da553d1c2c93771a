import { type KeyOptions, notifyKey } from "../notify/key.ts";
import { printLines } from "./output.ts";

export function printNotifyKey(options: KeyOptions): number {
  printLines([notifyKey(options)]);
  return 0;
}
