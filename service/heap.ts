import { setFlagsFromString } from "node:v8";

/** Left alone, V8 lets each thread's heap grow to four times what it keeps. This holds for the whole process. */
export function keepHeapsSmall(): void {
  setFlagsFromString("--heap-growing-percent=30");
}
