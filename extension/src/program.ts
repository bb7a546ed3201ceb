import { execFile, type ExecFileException } from 'node:child_process';
import path from 'node:path';
import { promisify } from 'node:util';
import * as vscode from 'vscode';
import { withoutLinks } from './messages';
import { settings } from './settings';

/** The zvalens program to run. VS Code withholds an untrusted workspace's value of the setting. */
export function programPath(extensionPath: string): string {
  const bundled = path.join(extensionPath, 'bin', process.platform === 'win32' ? 'zvalens.exe' : 'zvalens');
  return settings().get<string>('server.path') || bundled;
}

/** Throws the reason why a program cannot be the server. The language client would only report a closed pipe. */
export async function checkProgram(program: string, cwd: string): Promise<void> {
  const { stdout } = await promisify(execFile)(program, ['--version'], { cwd, timeout: 30_000 }).catch(
    (error: unknown) => {
      throw new Error(`${program} ${failure(error as ExecFileException)}`);
    },
  );
  if (!stdout.startsWith('zvalens')) {
    throw new Error(`${program} is some other program than zvalens.`);
  }
}

/** The same message takes the place of its earlier copy, so there is only ever one. */
export async function reportBadProgram(reason: string): Promise<void> {
  const advice = settings().get<string>('server.path')
    ? 'Correct or clear the setting zvalens.server.path.'
    : `Install the .vsix for ${process.platform}-${process.arch}, or set zvalens.server.path.`;
  if (
    await vscode.window.showErrorMessage(withoutLinks(`zvalens cannot start: ${reason} ${advice}`), 'Open Settings')
  ) {
    await vscode.commands.executeCommand('workbench.action.openSettings', 'zvalens.server.path');
  }
}

function failure(error: ExecFileException): string {
  if (error.code === 'ENOENT') {
    return 'was not found.';
  }
  if (error.code === 'EACCES') {
    return 'is not executable.';
  }
  if (error.killed) {
    return 'does not answer.';
  }
  const said = error.stderr?.trim().split('\n', 1)[0];
  const ending = typeof error.code === 'number' ? `exit code ${error.code}` : (error.code ?? error.signal);
  return `failed with ${ending ?? error.message}${said ? `, saying "${said}"` : ''}.`;
}
