import * as vscode from 'vscode';
import { isLesson, phpEditorInSight } from './documents';
import { messageOf } from './messages';
import { engineRequest, setEngineRequest, type Engine } from './protocol';
import type { Server } from './server';
import { chooseEngine } from './settings';

interface Choice extends vscode.QuickPickItem {
  apply?: () => Promise<void>;
}

/** The status bar item that shows and switches the engine. */
export class EngineStatus implements vscode.Disposable {
  private readonly item = vscode.window.createStatusBarItem('engine', vscode.StatusBarAlignment.Right, 100);
  private readonly subscriptions: vscode.Disposable;
  private updates = 0;

  constructor(private readonly server: Server) {
    this.item.name = 'zvalens';
    const update = () => this.update();
    this.subscriptions = vscode.Disposable.from(
      this.item,
      server.onDidChange(update),
      vscode.window.onDidChangeActiveTextEditor(update),
      vscode.workspace.onDidOpenTextDocument(update), // also fires when a document's language is changed
    );
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  async select(): Promise<void> {
    const engine = await this.engine();
    const uri = phpEditorInSight()?.document.uri;
    const lesson = uri && isLesson(uri) ? { uri: uri.toString() } : undefined;
    const choose = async (change: { php: string } | { opcache: boolean }) => {
      if (lesson) {
        const { php, opcache } = engine;
        await this.server.request(setEngineRequest, { textDocument: lesson, php, opcache, ...change });
      } else {
        await ('php' in change ? chooseEngine('php', change.php, '') : chooseEngine('opcache', change.opcache, null));
      }
    };
    const followProject: Choice = {
      label: 'Follow the project',
      description: 'zvalens.toml, then composer.json',
      apply: async () => {
        await chooseEngine('php', '', '');
        await chooseEngine('opcache', null, null);
      },
    };
    const choices: Choice[] = [
      { label: `Turn OPcache ${engine.opcache ? 'off' : 'on'}`, apply: () => choose({ opcache: !engine.opcache }) },
      ...(lesson ? [] : [followProject]),
      { label: 'version', kind: vscode.QuickPickItemKind.Separator },
      ...engine.versions.toReversed().map((version) => ({
        label: `PHP ${version}`,
        description: version === engine.php ? '$(check) in use' : undefined,
        apply: () => choose({ php: version }),
      })),
    ];
    const placeHolder = `Choose the engine ${lesson ? 'for this example' : 'that zvalens models'}`;
    const choice = await vscode.window.showQuickPick(choices, { placeHolder });
    await choice?.apply?.();
  }

  private engine(): Promise<Engine> {
    const uri = phpEditorInSight()?.document.uri ?? vscode.workspace.workspaceFolders?.[0]?.uri ?? 'untitled:new';
    return this.server.request(engineRequest, { textDocument: { uri: uri.toString() } });
  }

  private async update(): Promise<void> {
    const update = ++this.updates;
    if (!phpEditorInSight()) {
      this.item.hide();
    } else if (this.server.state === 'starting') {
      this.show('$(loading~spin) zvalens', 'The server is starting.', 'zvalens.showLog');
    } else if (this.server.state === 'stopped') {
      this.show('$(error) zvalens stopped', 'The server is not running. Click to start it.', 'zvalens.restart');
    } else {
      const engine = await this.engine().catch((error: unknown) => this.server.log.warn(messageOf(error)));
      if (engine && update === this.updates) {
        this.show(
          `zvalens: PHP ${engine.php}${engine.opcache ? ' + OPcache' : ''}`,
          `Counts are for PHP ${engine.php} (${engine.source}), OPcache ${engine.opcache ? 'on' : 'off'}. Click to switch.`,
          'zvalens.selectEngine',
        );
      }
    }
  }

  private show(text: string, tooltip: string, command: string): void {
    Object.assign(this.item, { text, tooltip, command });
    this.item.show();
  }
}
