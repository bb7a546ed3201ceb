import path from 'node:path';
import * as vscode from 'vscode';

function refuse(uri: vscode.Uri): never {
  throw vscode.FileSystemError.NoPermissions(uri);
}

/** The walkthrough's examples as files whose edits are kept in memory, for as long as the window lasts. */
export class LessonFiles implements vscode.FileSystemProvider {
  readonly onDidChangeFile = new vscode.EventEmitter<vscode.FileChangeEvent[]>().event;
  readonly createDirectory = refuse;
  readonly delete = refuse;
  readonly rename = refuse;
  private readonly edited = new Map<string, { content: Uint8Array; mtime: number }>();

  constructor(private readonly originals: vscode.Uri) {}

  readOriginal(uri: vscode.Uri): Thenable<Uint8Array> {
    return vscode.workspace.fs.readFile(vscode.Uri.joinPath(this.originals, path.basename(uri.path)));
  }

  async readFile(uri: vscode.Uri): Promise<Uint8Array> {
    return this.edited.get(uri.path)?.content ?? this.readOriginal(uri);
  }

  writeFile(uri: vscode.Uri, content: Uint8Array): void {
    this.edited.set(uri.path, { content, mtime: Date.now() });
  }

  async stat(uri: vscode.Uri): Promise<vscode.FileStat> {
    if (uri.path === '/') {
      return { type: vscode.FileType.Directory, ctime: 0, mtime: 0, size: 0 };
    }
    const { length: size } = await this.readFile(uri);
    return { type: vscode.FileType.File, ctime: 0, mtime: this.edited.get(uri.path)?.mtime ?? 0, size };
  }

  readDirectory(): [] {
    return [];
  }

  watch(): vscode.Disposable {
    return vscode.Disposable.from();
  }
}
