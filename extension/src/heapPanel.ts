import { randomUUID } from 'node:crypto';
import path from 'node:path';
import * as vscode from 'vscode';
import {
  LSPErrorCodes,
  ResponseError,
  type Location,
  type TextDocumentPositionParams,
} from 'vscode-languageclient/node';
import { isPhp, positionParams, toPosition } from './documents';
import type { FromPage, Heap, ToPage } from './heap';
import { messageOf } from './messages';
import { engineRequest, heapRequest } from './protocol';
import type { Server } from './server';

/** How long the cursor rests before the heap is asked for. */
const restMilliseconds = 60;

/** The panel that draws the heap after the statement at the cursor. Its page is in extension/webview. */
export class HeapPanel {
  private static open: HeapPanel | undefined;

  private readonly panel: vscode.WebviewPanel;
  private readonly highlight = vscode.window.createTextEditorDecorationType({
    backgroundColor: new vscode.ThemeColor('editor.rangeHighlightBackground'),
  });
  private target: { document: vscode.TextDocument; position: vscode.Position } | undefined;
  private column = vscode.ViewColumn.One;
  private heap: Heap | undefined;
  private comparing = false;
  /** Where a click on an edge put the cursor. The drawing stays until the cursor leaves, so that a ring can be walked. */
  private visiting: 'moving' | { document: vscode.TextDocument; position: vscode.Position } | undefined;
  private timer: NodeJS.Timeout | undefined;
  private pending: vscode.CancellationTokenSource | undefined;

  static async show(
    server: Server,
    extensionUri: vscode.Uri,
    at: TextDocumentPositionParams | undefined,
  ): Promise<void> {
    const column = vscode.window.activeTextEditor?.viewColumn;
    const document = at && (await vscode.workspace.openTextDocument(vscode.Uri.parse(at.textDocument.uri)));
    const view = (HeapPanel.open ??= new HeapPanel(server, extensionUri));
    if (!view.panel.visible) {
      view.panel.reveal(vscode.ViewColumn.Beside, true);
    }
    if (document) {
      view.aim(document, toPosition(at.position), column);
    }
  }

  private constructor(
    private readonly server: Server,
    extensionUri: vscode.Uri,
  ) {
    const assets = vscode.Uri.joinPath(extensionUri, 'extension', 'out', 'webview');
    this.panel = vscode.window.createWebviewPanel(
      'zvalens.heap',
      'PHP Heap',
      { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true },
      { enableScripts: true, enableForms: false, localResourceRoots: [assets] },
    );
    this.panel.iconPath = vscode.Uri.joinPath(extensionUri, 'extension', 'media', 'icon.png');
    this.panel.webview.html = page(this.panel.webview, assets);
    const subscriptions = vscode.Disposable.from(
      this.highlight,
      this.panel.webview.onDidReceiveMessage((message: FromPage) => this.receive(message)),
      this.panel.onDidChangeViewState(() => this.schedule()),
      server.onDidChange(() => this.schedule()),
      vscode.window.onDidChangeActiveTextEditor((editor) => this.follow(editor)),
      vscode.window.onDidChangeTextEditorSelection(({ textEditor }) => this.follow(textEditor)),
      vscode.workspace.onDidChangeTextDocument(({ document }) => this.scheduleFor([document.uri])),
      vscode.workspace.onDidCloseTextDocument(({ uri }) => this.scheduleFor([uri])),
      // Findings are sent again when indexing ends or a file that this one depends on changes.
      vscode.languages.onDidChangeDiagnostics(({ uris }) => this.scheduleFor(uris)),
    );
    this.panel.onDidDispose(() => {
      HeapPanel.open = undefined;
      this.cancel();
      subscriptions.dispose();
    });
  }

  private follow(editor: vscode.TextEditor | undefined): void {
    if (!isPhp(editor) || editor !== vscode.window.activeTextEditor || this.visiting === 'moving') {
      return;
    }
    const { document, selection, viewColumn } = editor;
    if (this.visiting?.document !== document || !this.visiting.position.isEqual(selection.active)) {
      this.aim(document, selection.active, viewColumn);
    }
  }

  private aim(document: vscode.TextDocument, position: vscode.Position, column = this.column): void {
    this.target = { document, position };
    this.column = column;
    this.visiting = undefined;
    this.schedule();
  }

  private async receive(message: FromPage): Promise<void> {
    switch (message.type) {
      case 'ready':
        this.schedule();
        break;
      case 'compare':
        this.comparing = message.on;
        this.schedule();
        break;
      case 'step': {
        const statement = this.heap?.[message.to];
        if (statement) {
          const editor = await this.moveCursor(statement, true);
          this.aim(editor.document, toPosition(statement.range.start));
        }
        break;
      }
      case 'reveal':
        this.visiting = 'moving';
        try {
          const { document } = await this.moveCursor(message.location, false);
          this.visiting = { document, position: toPosition(message.location.range.start) };
        } catch (error) {
          this.visiting = undefined;
          this.server.log.warn(messageOf(error));
        }
    }
  }

  private async moveCursor({ uri, range }: Location, preserveFocus: boolean): Promise<vscode.TextEditor> {
    const start = toPosition(range.start);
    const selection = new vscode.Range(start, start);
    return vscode.window.showTextDocument(vscode.Uri.parse(uri), { viewColumn: this.column, selection, preserveFocus });
  }

  private scheduleFor(uris: readonly vscode.Uri[]): void {
    if (uris.some((uri) => uri.toString() === this.target?.document.uri.toString())) {
      this.schedule();
    }
  }

  private schedule(): void {
    this.cancel();
    const { token } = (this.pending = new vscode.CancellationTokenSource());
    this.timer = setTimeout(() => void this.refresh(token), restMilliseconds);
  }

  private cancel(): void {
    clearTimeout(this.timer);
    this.pending?.cancel();
  }

  private async refresh(token: vscode.CancellationToken): Promise<void> {
    if (!this.panel.visible || !this.target) {
      this.present([], 'Put the cursor in a PHP file to see its heap.');
      return;
    }
    try {
      const heaps = await this.fetch(positionParams(this.target.document, this.target.position), token);
      if (!token.isCancellationRequested) {
        this.present(heaps, 'Put the cursor on a statement to see the heap after it.');
      }
    } catch (error) {
      if (token.isCancellationRequested) {
        return;
      }
      if (error instanceof ResponseError && error.code === LSPErrorCodes.ContentModified) {
        this.schedule();
      } else {
        this.present([], messageOf(error));
      }
    }
  }

  private async fetch(at: TextDocumentPositionParams, token: vscode.CancellationToken): Promise<Heap[]> {
    let versions: (string | undefined)[] = [undefined];
    if (this.comparing) {
      const engine = await this.server.request(engineRequest, { textDocument: at.textDocument }, token);
      versions = ['5.2', '5.6', engine.php.startsWith('8.') ? engine.php : engine.versions.at(-1)];
    }
    const heaps = await Promise.all(versions.map((php) => this.server.request(heapRequest, { ...at, php }, token)));
    return heaps.filter((heap) => heap !== null);
  }

  /** Shows the heaps, or the notice when there are none. */
  private present(heaps: Heap[], notice: string): void {
    this.heap = heaps.at(-1);
    const document = this.target?.document;
    const span = this.heap?.statement.range;
    const statement = span && new vscode.Range(toPosition(span.start), toPosition(span.end));
    for (const editor of vscode.window.visibleTextEditors) {
      editor.setDecorations(this.highlight, statement && editor.document === document ? [statement] : []);
    }
    let message: ToPage = { notice };
    if (document && statement) {
      const place = `${path.basename(document.fileName)}:${statement.start.line + 1}`;
      message = { scene: { place, code: document.getText(statement), comparing: this.comparing, heaps } };
    }
    void this.panel.webview.postMessage(message);
  }
}

/** The page holds none of the user's text, which arrives in messages and is only ever set as text. */
function page(webview: vscode.Webview, assets: vscode.Uri): string {
  const nonce = randomUUID();
  const url = (name: string) => webview.asWebviewUri(vscode.Uri.joinPath(assets, name)).toString();
  return `<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; base-uri 'none'; form-action 'none'; style-src 'nonce-${nonce}'; script-src 'nonce-${nonce}'">
<link rel="stylesheet" nonce="${nonce}" href="${url('style.css')}">
<title>PHP Heap</title>
</head>
<body><script nonce="${nonce}" src="${url('main.js')}"></script></body>
</html>`;
}
