import { spawn } from 'node:child_process';
import { once } from 'node:events';
import path from 'node:path';
import * as vscode from 'vscode';
import { isPhp } from './documents';
import { messageOf, withoutLinks } from './messages';
import { checkProgram, programPath, reportBadProgram } from './program';
import { settings } from './settings';

/**
 * Runs `zvalens verify` on the active file. It is not a task or a terminal, because both expand
 * `${...}` in their arguments, and a file's name is the user's text.
 */
export async function verify(extensionPath: string, output: vscode.OutputChannel): Promise<void> {
  // The manifest greys the command out, but other extensions can still call it.
  if (!vscode.workspace.isTrusted) {
    void vscode.window.showErrorMessage('Verify runs the file, so it needs a trusted workspace.');
    return;
  }
  const editor = vscode.window.activeTextEditor;
  if (
    !isPhp(editor) ||
    editor.document.uri.scheme !== 'file' ||
    (editor.document.isDirty && !(await editor.document.save()))
  ) {
    void vscode.window.showErrorMessage('Verify runs a PHP file from disk. Open one, or save this one there first.');
    return;
  }
  const program = programPath(extensionPath);
  try {
    await checkProgram(program, extensionPath);
  } catch (error) {
    void reportBadProgram(messageOf(error));
    return;
  }

  const { uri, fileName } = editor.document;
  const php = settings().get<string>('verify.phpBinary');
  const args = ['verify', ...(php ? [`--php-binary=${php}`] : []), fileName];
  const cwd = vscode.workspace.getWorkspaceFolder(uri)?.uri.fsPath ?? path.dirname(fileName);
  output.clear();
  output.show(true);
  await vscode.window.withProgress(
    { location: vscode.ProgressLocation.Notification, title: 'Running the file on PHP', cancellable: true },
    async (_, cancellation) => {
      const child = spawn(program, args, { cwd, stdio: ['ignore', 'pipe', 'pipe'] });
      cancellation.onCancellationRequested(() => child.kill('SIGINT'));
      let complaint = '';
      let ending = '';
      child.stdout.setEncoding('utf8').on('data', (text: string) => {
        output.append(text);
        ending = (ending + text).slice(-500);
      });
      child.stderr.setEncoding('utf8').on('data', (text: string) => {
        output.append(text);
        complaint = (complaint + text).slice(-500);
      });
      await once(child, 'close');
      if (!cancellation.isCancellationRequested) {
        report(child.exitCode, ending.trim().split('\n').at(-1) ?? '', complaint);
      }
    },
  );
}

function report(exitCode: number | null, summary: string, complaint: string): void {
  if (exitCode === 0 && summary.endsWith('no difference from real PHP.')) {
    void vscode.window.showInformationMessage(withoutLinks(summary));
  } else if (exitCode === 0) {
    // Nothing was compared, or the script failed.
    void vscode.window.showWarningMessage(withoutLinks(summary));
  } else if (exitCode === 1) {
    void vscode.window.showWarningMessage('Real PHP differs from the prediction. The output shows where.');
  } else {
    void vscode.window.showErrorMessage(
      withoutLinks(inEditorTerms(complaint.trim()) || 'zvalens verify did not finish.'),
    );
  }
}

/** The command line's advice names flags, which cannot be passed from here. */
function inEditorTerms(complaint: string): string {
  return complaint
    .replace('--php-binary', 'the setting zvalens.verify.phpBinary')
    .replace('pass --opcache=false', 'set opcache = false in zvalens.toml')
    .replace('allow more with --timeout', 'to allow more, run zvalens verify --timeout in a terminal');
}
