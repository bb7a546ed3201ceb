import * as vscode from 'vscode';
import {
  DidChangeConfigurationNotification,
  LanguageClient,
  State,
  type RequestParam,
  type RequestType,
} from 'vscode-languageclient/node';
import { phpDocuments } from './documents';
import { messageOf, withoutLinks } from './messages';
import { checkProgram, programPath, reportBadProgram } from './program';
import { coverageChanged, engineChanged, linkedCommands, type Coverage } from './protocol';
import { settings } from './settings';

/** VS Code pads a hint by half a letter, so one that starts with a variable would read as more code. */
function setApart(hint: vscode.InlayHint): vscode.InlayHint {
  if (typeof hint.label === 'string') {
    hint.label = `   ${hint.label}`;
  }
  return hint;
}

/** The language server's process and the connection to it. */
export class Server {
  readonly log = vscode.window.createOutputChannel('zvalens', { log: true });
  private readonly changed = new vscode.EventEmitter<void>();
  private readonly covered = new vscode.EventEmitter<void>();
  private readonly coverage = new Map<string, Coverage>();
  readonly onDidChangeCoverage = this.covered.event;
  /** Fires when any answer may have changed: the server started or stopped, or has another engine or report. */
  readonly onDidChange = this.changed.event;
  private client: LanguageClient | undefined;
  private restarts = Promise.resolve();
  private restarting = false;
  /** Why the last start failed. */
  private failure: string | undefined;

  constructor(private readonly extensionPath: string) {}

  get state(): 'starting' | 'running' | 'stopped' {
    if (this.client?.state === State.Running) {
      return 'running';
    }
    return this.restarting || this.client?.state === State.Starting ? 'starting' : 'stopped';
  }

  /** Undefined until the server has checked the folder. */
  coverageOf(folder: vscode.WorkspaceFolder): Coverage | undefined {
    return this.state === 'running' ? this.coverage.get(folder.uri.toString()) : undefined;
  }

  async request<P, R>(
    type: RequestType<P, R, void>,
    params: NoInfer<RequestParam<P>>,
    token?: vscode.CancellationToken,
  ): Promise<R> {
    await this.restarts;
    if (this.client?.state !== State.Running) {
      throw new Error('The zvalens server is not running.');
    }
    return this.client.sendRequest(type, params, token);
  }

  factsChanged(): void {
    this.changed.fire();
  }

  /** Runs a command. VS Code would show its failure as a fault of the extension, with a stack trace. */
  async attempt(command: () => unknown): Promise<void> {
    try {
      await command();
    } catch (error) {
      void (this.failure
        ? reportBadProgram(this.failure)
        : vscode.window.showErrorMessage(withoutLinks(messageOf(error))));
    }
  }

  /** Starts a new server. Restarts queue, so that two servers never run at once. */
  restart(): Promise<void> {
    this.restarts = this.restarts.then(async () => {
      this.restarting = true;
      this.failure = undefined;
      try {
        await this.stop();
        await this.start();
      } catch (error) {
        this.failure = messageOf(error);
        this.log.error(this.failure);
        void reportBadProgram(this.failure);
      }
      this.restarting = false;
      this.changed.fire();
    });
    return this.restarts;
  }

  async stop(): Promise<void> {
    const client = this.client;
    this.client = undefined;
    // A server that does not shut down in time is killed by the client, so a restart can go on.
    await client?.dispose().catch((error: unknown) => this.log.warn(messageOf(error)));
  }

  async configure(change: vscode.ConfigurationChangeEvent): Promise<void> {
    if (change.affectsConfiguration('zvalens.server.path')) {
      await this.restart();
    } else if (change.affectsConfiguration('zvalens') && this.client?.state === State.Running) {
      await this.client.sendNotification(DidChangeConfigurationNotification.type, { settings: null });
    }
  }

  private async start(): Promise<void> {
    // Not the workspace: Windows looks for a bare program name in the working directory first.
    const cwd = this.extensionPath;
    const command = programPath(this.extensionPath);
    await checkProgram(command, cwd);
    this.client = new LanguageClient(
      'zvalens',
      'zvalens',
      { command, args: ['lsp'], options: { cwd } },
      {
        documentSelector: phpDocuments,
        outputChannel: this.log,
        markdown: { isTrusted: { enabledCommands: linkedCommands } },
        middleware: {
          // configure() tells the server. The client's own notice would race with the restart for a new server.path.
          workspace: { didChangeConfiguration: () => Promise.resolve() },
          provideInlayHints: async (document, range, token, next) =>
            (await next(document, range, token))?.map(setApart),
        },
        initializationOptions: () => ({
          commands: [...linkedCommands, 'zvalens.explain'],
          php: settings().get('php'),
          opcache: settings().get('opcache'),
          hints: settings().get('hints'),
          findings: settings().get('findings'),
        }),
      },
    );
    this.client.onDidChangeState(() => this.changed.fire());
    this.client.onNotification(engineChanged, () => this.changed.fire());
    this.coverage.clear();
    this.client.onNotification(coverageChanged, (coverage) => {
      this.coverage.set(vscode.Uri.parse(coverage.folder).toString(), coverage);
      this.covered.fire();
    });
    await this.client.start();
  }
}
