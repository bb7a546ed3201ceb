import { execFileSync, type ExecFileSyncOptions } from 'node:child_process';
import path from 'node:path';

export const root = path.resolve(__dirname, '..');

/** Runs a program in the repository's root, with its output shown. It throws if the program fails. */
export function run(program: string, args: string[], options: ExecFileSyncOptions = {}): void {
  try {
    execFileSync(program, args, { cwd: root, stdio: 'inherit', ...options });
  } catch (error) {
    const missing = (error as NodeJS.ErrnoException).code === 'ENOENT';
    throw new Error(missing ? `${program} is not on PATH` : `${program} failed`, { cause: error });
  }
}

/** Runs a script's body, and reports its failure in one line. */
export function main(body: () => void | Promise<void>): void {
  Promise.resolve()
    .then(body)
    .catch((error: unknown) => {
      console.error(error instanceof Error ? error.message : error);
      process.exitCode = 1;
    });
}
