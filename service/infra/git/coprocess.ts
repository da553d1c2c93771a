import { GitError, type GitProcess, startFailure, startGit } from "./run.ts";

/** Parses the answer to one request from git's output, however that is split into chunks. */
export interface AnswerReader<T> {
  /** Returns the leftover bytes once the answer is complete, and undefined until then. */
  feed(chunk: Buffer): Buffer | undefined;
  answer(): T;
}

interface PendingRequest {
  input: string;
  reader: AnswerReader<unknown>;
  resolve(): void;
  reject(error: Error): void;
}

interface Session {
  child: GitProcess;
  waiting: PendingRequest[];
}

/**
 * A long-lived git process that answers requests in order. Starting git costs over ten times as much as one request.
 */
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

  /** Lets git finish the pending requests and exit. A later request starts it again. */
  close(): void {
    this.session?.child.stdin.end();
    this.session = undefined;
  }

  private send(request: PendingRequest): void {
    this.session ??= this.start();
    this.session.waiting.push(request);
    this.session.child.stdin.write(request.input);
  }

  private start(): Session {
    // Each request ends with a line that makes git flush. More flushes would only wake this process more often.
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
      // Git died on the oldest pending request. The others did not cause that, so they are sent again.
      const [failed, ...others] = waiting.splice(0);
      failed?.reject(error);
      for (const request of others) this.send(request);
    };
    child.on("error", (error) => ended(startFailure(error)));
    child.on("close", (status) => ended(new GitError(this.args[0] ?? "", stderr, status)));
    return session;
  }
}
