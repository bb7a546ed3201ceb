import * as vscode from 'vscode';
import type { TextDocumentPositionParams } from 'vscode-languageclient';
import { dumpRequest } from './protocol';
import type { Server } from './server';

const scheme = 'zvalens-dump';

/** Shows whole predicted dumps as read-only documents. */
export class Dumps implements vscode.Disposable {
  private readonly texts = new Map<string, string>();
  private shown = 0;
  private readonly subscriptions = vscode.Disposable.from(
    vscode.workspace.registerTextDocumentContentProvider(scheme, {
      provideTextDocumentContent: (uri) => this.texts.get(uri.toString()),
    }),
    vscode.workspace.onDidCloseTextDocument(({ uri }) => this.texts.delete(uri.toString())),
  );

  constructor(private readonly server: Server) {}

  dispose(): void {
    this.subscriptions.dispose();
  }

  async show(target: TextDocumentPositionParams | undefined): Promise<void> {
    const dump = target && (await this.server.request(dumpRequest, target));
    if (!dump) {
      void vscode.window.showInformationMessage(
        'Put the cursor on a PHP variable, element or property to see its dump.',
      );
      return;
    }
    // The last part of the path is the tab's title.
    const title = `${dump.subject} on ${dump.engine}`.replace(/[/\\\s]+/g, ' ');
    const uri = vscode.Uri.from({ scheme, path: `/${++this.shown}/${title}` });
    this.texts.set(uri.toString(), dump.text);
    await vscode.window.showTextDocument(uri, { viewColumn: vscode.ViewColumn.Beside });
  }
}
