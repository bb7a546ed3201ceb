import path from 'node:path';
import * as vscode from 'vscode';
import { isLesson, lessonScheme } from './documents';
import { LessonFiles } from './lessonFiles';
import { setEngineRequest } from './protocol';
import type { Server } from './server';

/** The lesson on the left, and on the right its example above its heap. */
const layout = { orientation: 0, groups: [{ size: 0.36 }, { size: 0.64, groups: [{ size: 0.42 }, { size: 0.58 }] }] };
export const exampleHeapColumn = vscode.ViewColumn.Three;

/** The examples of the walkthrough. One is open at a time, and none is on disk, asks to be saved or changes a setting. */
export class Walkthrough implements vscode.Disposable {
  private readonly files: LessonFiles;
  private readonly subscriptions: vscode.Disposable;

  constructor(
    private readonly server: Server,
    extensionUri: vscode.Uri,
  ) {
    this.files = new LessonFiles(vscode.Uri.joinPath(extensionUri, 'extension', 'walkthrough'));
    this.subscriptions = vscode.Disposable.from(
      vscode.workspace.registerFileSystemProvider(lessonScheme, this.files, { isCaseSensitive: true }),
      // Not at each key: a save may trim the space that was just typed.
      vscode.window.onDidChangeActiveTextEditor((editor) => saveLessons(editor?.document)),
    );
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  /** Opens an example as its lesson describes it, with the cursor on its last statement. Undo brings back earlier edits. */
  async open(name: string): Promise<vscode.TextEditor> {
    const uri = vscode.Uri.from({ scheme: lessonScheme, path: `/${path.basename(name)}.php` });
    const content = new TextDecoder().decode(await this.files.readOriginal(uri));
    if (vscode.window.tabGroups.activeTabGroup.viewColumn !== vscode.ViewColumn.One) {
      await vscode.commands.executeCommand('workbench.action.moveEditorToFirstGroup');
    }
    // Once there are enough groups, their sizes are the user's.
    if (vscode.window.tabGroups.all.length < 3) {
      await vscode.commands.executeCommand('vscode.setEditorLayout', layout);
    }
    await this.server.request(setEngineRequest, { textDocument: { uri: uri.toString() } });
    const wasOpen = vscode.workspace.textDocuments.some((open) => open.uri.toString() === uri.toString());
    const editor = await vscode.window.showTextDocument(uri, { viewColumn: vscode.ViewColumn.Two, preview: false });
    const { document } = editor;
    // The editor is narrow, and hints come at the end of a line.
    if (!wasOpen && vscode.workspace.getConfiguration('editor', document).get('wordWrap') === 'off') {
      await vscode.commands.executeCommand('editor.action.toggleWordWrap');
    }
    if (document.getText() !== content) {
      await editor.edit((edit) => edit.replace(new vscode.Range(0, 0, document.lineCount, 0), content));
    }
    await saveLessons();
    await vscode.window.tabGroups.close(otherLessonTabs(uri), true);
    const end = document.positionAt(content.trimEnd().length);
    editor.selection = new vscode.Selection(end, end);
    editor.revealRange(editor.selection);
    // This ticks the example's own step. By default VS Code ticks every step that runs the same command.
    await vscode.commands.executeCommand('setContext', `zvalens.opened.${name}`, true);
    return editor;
  }
}

async function saveLessons(except?: vscode.TextDocument): Promise<void> {
  const edited = vscode.workspace.textDocuments.filter((one) => isLesson(one.uri) && one.isDirty && one !== except);
  await Promise.all(edited.map((document) => document.save()));
}

function otherLessonTabs(uri: vscode.Uri): vscode.Tab[] {
  return vscode.window.tabGroups.all
    .flatMap(({ tabs }) => tabs)
    .filter(({ input }) => input instanceof vscode.TabInputText && isLesson(input.uri) && input.uri.path !== uri.path);
}
