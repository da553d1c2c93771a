import type { UntypedDatabase } from "./tables.ts";

export async function up(_database: UntypedDatabase): Promise<void> {}
