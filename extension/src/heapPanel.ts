import { randomUUID } from 'node:crypto';
import path from 'node:path';
import * as vscode from 'vscode';
import {
  LSPErrorCodes,
  ResponseError,
  type Location,
  type TextDocumentPositionParams,
} from 'vscode-languageclient/node';
import { isPhp, phpEditorInSight, positionParams, toPosition } from './documents';
import {
  comparedVersions,
  noStatement,
  type Direction,
  type FromPage,
  type Heap,
  type PanelState,
  type ToPage,
} from './heap';
import { messageOf } from './messages';
import { engineRequest, heapRequest, measuredRequest } from './protocol';
import type { Server } from './server';

const viewType = 'zvalens.heap';

/** How long the cursor rests before the heap is asked for. */
const restMilliseconds = 60;

/** The panel that draws the heap after the statement at the cursor. Its page is in extension/webview. */
export class HeapPanel {
  private static open: HeapPanel | undefined;

  private readonly highlight = vscode.window.createTextEditorDecorationType({
    backgroundColor: new vscode.ThemeColor('editor.rangeHighlightBackground'),
  });
  private target: { document: vscode.TextDocument; position: vscode.Position } | undefined;
  private column = vscode.ViewColumn.One;
  /** Each step starts where the last one ended, however fast they are asked for. */
  private steps = Promise.resolve();
  private comparing = false;
  /** Where a click on an edge put the cursor. The drawing stays until the cursor leaves, so that a ring can be walked. */
  private visiting: 'moving' | { document: vscode.TextDocument; position: vscode.Position } | undefined;
  private timer: NodeJS.Timeout | undefined;
  private pending: vscode.CancellationTokenSource | undefined;

  /** Without a column, the panel opens beside the editor or stays where it is in sight. */
  static async show(
    server: Server,
    extensionUri: vscode.Uri,
    at: TextDocumentPositionParams | undefined,
    panelColumn?: vscode.ViewColumn,
  ): Promise<void> {
    const column = vscode.window.activeTextEditor?.viewColumn;
    const document = at && (await vscode.workspace.openTextDocument(vscode.Uri.parse(at.textDocument.uri)));
    const viewColumn = panelColumn ?? vscode.ViewColumn.Beside;
    const view = (HeapPanel.open ??= new HeapPanel(
      server,
      extensionUri,
      vscode.window.createWebviewPanel(viewType, 'PHP Heap', { viewColumn, preserveFocus: true }),
    ));
    if (panelColumn ?? !view.panel.visible) {
      view.panel.reveal(viewColumn, true);
    }
    if (document) {
      view.aim(document, toPosition(at.position), column);
    }
  }

  /** Brings back a panel that was open when the window was reloaded or closed. */
  static restoreAfterReload(server: Server, extensionUri: vscode.Uri): vscode.Disposable {
    return vscode.window.registerWebviewPanelSerializer(viewType, {
      deserializeWebviewPanel: (panel, state: PanelState | undefined) => {
        // A panel behind another tab comes back only when it is shown, and there may be a new one by then.
        HeapPanel.open?.panel.dispose();
        const view = (HeapPanel.open = new HeapPanel(server, extensionUri, panel));
        view.comparing = state?.comparing ?? false;
        view.findTarget();
        return Promise.resolve();
      },
    });
  }

  private constructor(
    private readonly server: Server,
    extensionUri: vscode.Uri,
    private readonly panel: vscode.WebviewPanel,
  ) {
    const assets = vscode.Uri.joinPath(extensionUri, 'extension', 'out', 'webview');
    this.panel.webview.options = { enableScripts: true, enableForms: false, localResourceRoots: [assets] };
    this.panel.iconPath = vscode.Uri.joinPath(extensionUri, 'extension', 'media', 'icon.png');
    this.panel.webview.html = page(this.panel.webview, assets);
    const subscriptions = vscode.Disposable.from(
      this.highlight,
      this.panel.webview.onDidReceiveMessage((message: FromPage<Location>) => this.receive(message)),
      this.panel.onDidChangeViewState(() => this.schedule()),
      server.onDidChange(() => this.schedule()),
      vscode.window.onDidChangeActiveTextEditor((editor) => this.follow(editor)),
      vscode.window.onDidChangeVisibleTextEditors(() => this.findTarget()),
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

  /** With nothing to draw yet, any PHP editor in sight will do: the focus may be in the panel itself. */
  private findTarget(): void {
    const editor = phpEditorInSight();
    if (editor && !this.target) {
      this.aim(editor.document, editor.selection.active, editor.viewColumn);
    }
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

  private async receive(message: FromPage<Location>): Promise<void> {
    switch (message.type) {
      case 'ready':
        this.schedule();
        break;
      case 'compare':
        this.comparing = message.on;
        this.schedule();
        break;
      case 'step':
        this.steps = this.steps
          .then(() => this.step(message.to))
          .catch((error: unknown) => this.server.log.warn(messageOf(error)));
        break;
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

  private async step(to: Direction): Promise<void> {
    const at = this.target && positionParams(this.target.document, this.target.position);
    const statement = at && (await this.server.request(heapRequest, at))?.[to];
    if (statement) {
      const editor = await this.moveCursor(statement, true);
      this.aim(editor.document, toPosition(statement.range.start));
    }
  }

  private async moveCursor({ uri, range }: Location, preserveFocus: boolean): Promise<vscode.TextEditor> {
    const start = toPosition(range.start);
    const selection = new vscode.Selection(start, start);
    const options = { viewColumn: this.column, selection, preserveFocus };
    const editor = await vscode.window.showTextDocument(vscode.Uri.parse(uri), options);
    // Again, in case a file that is only just opening has come up without it.
    editor.selection = selection;
    return editor;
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
        this.present(heaps, noStatement);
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

  private async fetch(at: TextDocumentPositionParams, token: vscode.CancellationToken): Promise<Heap<Location>[]> {
    let versions: (string | undefined)[] = [undefined];
    if (this.comparing) {
      const engine = await this.server.request(engineRequest, { textDocument: at.textDocument }, token);
      versions = comparedVersions(engine.php, engine.versions);
    }
    const heaps = await Promise.all(versions.map((php) => this.server.request(heapRequest, { ...at, php }, token)));
    const measured = this.comparing ? null : await this.server.request(measuredRequest, at, token);
    return [...(measured ?? []), ...heaps].filter((heap) => heap !== null);
  }

  /** Shows the heaps, or the notice when there are none. */
  private present(heaps: Heap<Location>[], notice: string): void {
    const document = this.target?.document;
    const span = heaps[0]?.statement.range;
    const statement = span && new vscode.Range(toPosition(span.start), toPosition(span.end));
    for (const editor of vscode.window.visibleTextEditors) {
      editor.setDecorations(this.highlight, statement && editor.document === document ? [statement] : []);
    }
    let message: ToPage<Location> = { notice };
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
