import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import * as vscode from 'vscode';
import { positionParams, toPosition } from './documents';
import { withoutLinks } from './messages';
import { programPath } from './program';
import { clearReportRequest, openReportRequest, type RunSummary } from './protocol';
import type { Server } from './server';

const lastCommandKey = 'measure.command';

/** Runs `zvalens measure`, and hands its reports to the server, which marks the code. */
export class Measurements implements vscode.Disposable {
  /** The private folder of the run that is under way. */
  private scratch: string | undefined;

  constructor(
    private readonly server: Server,
    private readonly extensionPath: string,
    private readonly memory: vscode.Memento,
  ) {}

  dispose(): void {
    if (this.scratch) {
      fs.rmSync(this.scratch, { recursive: true, force: true });
    }
    this.scratch = undefined;
  }

  async run(): Promise<void> {
    requireTrust();
    if (this.scratch) {
      throw new Error('A command is being measured. Press Ctrl-C in its terminal to end it and see the result.');
    }
    if (this.server.state === 'stopped') {
      throw new Error('The zvalens server is not running, so no result could be shown.');
    }
    const folder = await chooseFolder();
    const line = folder && (await this.askForCommand(folder));
    if (!line) {
      return;
    }
    this.scratch = fs.mkdtempSync(path.join(os.tmpdir(), 'zvalens-report-'));
    try {
      const report = path.join(this.scratch, 'report.json');
      const args = ['measure', '--format', 'json', '--output', report, '--', ...asScript(line, this.scratch)];
      await runInTerminal(folder, new vscode.ProcessExecution(programPath(this.extensionPath), args));
      if (!fs.existsSync(report)) {
        throw new Error('The command could not be measured. Its terminal says why.');
      }
      await this.show(vscode.Uri.file(report));
    } finally {
      this.dispose();
    }
  }

  async open(): Promise<void> {
    requireTrust();
    const [report] =
      (await vscode.window.showOpenDialog({ title: 'Open a report of zvalens measure --format json' })) ?? [];
    if (report) {
      await this.show(report);
    }
  }

  async clear(): Promise<void> {
    await this.server.request(clearReportRequest, {});
    this.server.factsChanged();
  }

  private async askForCommand(folder: vscode.WorkspaceFolder): Promise<string | undefined> {
    const answer = await vscode.window.showInputBox({
      title: `Measure a command in ${folder.name}`,
      prompt: 'The command that starts your worker. The result shows when it ends, or when you press Ctrl-C.',
      placeHolder: 'php artisan queue:work --stop-when-empty',
      value: this.memory.get<string>(lastCommandKey),
      ignoreFocusOut: true,
    });
    const line = answer?.trim();
    if (line) {
      await this.memory.update(lastCommandKey, line);
    }
    return line;
  }

  private async show(report: vscode.Uri): Promise<void> {
    const summary = await this.server.request(openReportRequest, { uri: report.toString() });
    this.server.factsChanged();
    void this.server.attempt(() => announce(summary));
  }
}

/** The manifest greys the commands out, but other extensions can still call them. */
function requireTrust(): void {
  if (!vscode.workspace.isTrusted) {
    throw new Error('Measuring needs a trusted workspace.');
  }
}

async function chooseFolder(): Promise<vscode.WorkspaceFolder | undefined> {
  const folders = vscode.workspace.workspaceFolders ?? [];
  if (folders.length === 0) {
    throw new Error('Open the folder of your project first: the command is run there.');
  }
  return folders.length === 1 ? folders[0] : vscode.window.showWorkspaceFolderPick();
}

/**
 * Returns a command that runs the line from a file. As an argument it would need quoting,
 * and VS Code would expand its `${...}`.
 */
function asScript(line: string, folder: string): string[] {
  const isWindows = process.platform === 'win32';
  const script = path.join(folder, isWindows ? 'command.cmd' : 'command');
  fs.writeFileSync(script, line + os.EOL, { mode: 0o600 });
  // Both shells show the line before they run it.
  return isWindows ? ['cmd.exe', '/d', '/c', script] : ['/bin/sh', '-v', script];
}

/** A task's terminal, unlike a plain one, stays open with the worker's output after it has ended. */
async function runInTerminal(folder: vscode.WorkspaceFolder, execution: vscode.ProcessExecution): Promise<void> {
  const task = new vscode.Task({ type: 'zvalens' }, folder, 'measure', 'zvalens', execution, []);
  task.presentationOptions = { echo: false, focus: true, clear: true, showReuseMessage: false };
  let listener: vscode.Disposable | undefined;
  const ended = new Promise<void>((resolve) => {
    listener = vscode.tasks.onDidEndTask((event) => {
      if (event.execution.task.definition.type === task.definition.type) {
        resolve();
      }
    });
  });
  try {
    await vscode.tasks.executeTask(task);
    await ended;
  } finally {
    listener?.dispose();
  }
}

async function announce({ verdict, message, location }: RunSummary): Promise<void> {
  const show = verdict === 'steady' ? vscode.window.showInformationMessage : vscode.window.showWarningMessage;
  if ((await show(withoutLinks(message), ...(location ? ['Show What Grows'] : []))) && location) {
    const start = toPosition(location.range.start);
    const { document } = await vscode.window.showTextDocument(vscode.Uri.parse(location.uri), {
      viewColumn: vscode.ViewColumn.One,
      selection: new vscode.Selection(start, start),
    });
    await vscode.commands.executeCommand('zvalens.showHeap', positionParams(document, start));
  }
}
