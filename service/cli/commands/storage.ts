import type { Command } from "commander";
import { exitWith, setting } from "./options.ts";

/** Commands that look after the service's database. */
export function addStorageCommands(program: Command): void {
  program
    .command("backup")
    .description("copy the SQLite database and the secret, while the service runs")
    .argument("<folder>", "a new folder to write")
    .addOption(setting("--data <dir>", "the service's data folder"))
    .addOption(setting("--database <url>", "sqlite:PATH, if it is not in the data folder"))
    .action(exitWith(async (folder, options) => (await import("../admin/backup.ts")).backup(folder, options)));

  program
    .command("move-database")
    .description("copy a stopped service's SQLite database into an empty PostgreSQL one")
    .addOption(setting("--data <dir>", "the service's data folder"))
    .option("--from <url>", "sqlite:PATH, if it is not in the data folder")
    .addOption(setting("--to <url>", "postgres://...").makeOptionMandatory())
    .action(exitWith(async (options) => (await import("../admin/move-database.ts")).moveDatabase(options)));

  program
    .command("adopt-secret")
    .description("make a PostgreSQL database expect a new secret")
    .addOption(setting("--database <url>", "postgres://...").makeOptionMandatory())
    .addOption(setting("--secret-file <file>", "the new secret"))
    .addOption(setting("--data <dir>", "a data folder that holds the new secret"))
    .action(exitWith(async (options) => (await import("../admin/secrets.ts")).adopt(options)));
}
