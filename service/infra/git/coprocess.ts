import type { ChildProcessWithoutNullStreams } from "node:child_process";
import { GitError, startFailure, startGit } from "./run.ts";

/** Reads one question's answer from git's output, however that is cut into chunks. */
export interface AnswerReader<T> {
  /** Gives back what follows the answer once it is whole, else undefined. */
  feed(chunk: Buffer): Buffer | undefined;
  answer(): T;
}

interface Question {
  input: string;
  reader: AnswerReader<unknown>;
  resolve(): void;
  reject(error: Error): void;
}

interface Session {
  child: ChildProcessWithoutNullStreams;
  waiting: Question[];
}

/** A long-lived git that answers in order. Starting git costs over ten times as much as one answer. */
export class Coprocess {
  private session: Session | undefined;

  constructor(
    private readonly gitDir: string,
    private readonly args: string[],
  ) {}

  async ask<T>(input: string, reader: AnswerReader<T>): Promise<T> {
    await new Promise<void>((resolve, reject) => this.send({ input, reader, resolve, reject }));
    return reader.answer();
  }

  /** Lets git finish what it was asked. A later question starts it again. */
  close(): void {
    this.session?.child.stdin.end();
    this.session = undefined;
  }

  private send(question: Question): void {
    this.session ??= this.start();
    this.session.waiting.push(question);
    this.session.child.stdin.write(question.input);
  }

  private start(): Session {
    // Each question ends with a line that makes git flush. More flushes would only wake this process more often.
    const session: Session = { child: startGit(this.gitDir, this.args, { env: { GIT_FLUSH: "0" } }), waiting: [] };
    const { child, waiting } = session;
    let stderr = "";
    child.stderr.on("data", (chunk: Buffer) => {
      stderr = (stderr + chunk.toString()).slice(-2000);
    });
    child.stdout.on("data", (chunk: Buffer) => {
      let rest: Buffer | undefined = chunk;
      while (rest?.length && waiting[0]) {
        rest = waiting[0].reader.feed(rest);
        if (rest) waiting.shift()?.resolve();
      }
    });
    const ended = (error: Error): void => {
      if (this.session === session) this.session = undefined;
      // Git died on the first open question. The others are not at fault.
      const [failed, ...others] = waiting.splice(0);
      failed?.reject(error);
      for (const question of others) this.send(question);
    };
    child.on("error", (error) => ended(startFailure(error)));
    child.on("close", (status) => ended(new GitError(this.args[0] ?? "", stderr, status)));
    return session;
  }
}
