import path from 'node:path';
import * as vscode from 'vscode';

/** The lesson on the left, and on the right its example above its heap. */
const layout = { orientation: 0, groups: [{ size: 0.36 }, { size: 0.64, groups: [{ size: 0.42 }, { size: 0.58 }] }] };
export const exampleHeapColumn = vscode.ViewColumn.Three;

/** Opens an unsaved copy of a walkthrough example beside its lesson, with the cursor on its last statement. */
export async function openExample(extensionUri: vscode.Uri, name: string): Promise<vscode.TextEditor> {
  const file = vscode.Uri.joinPath(extensionUri, 'extension', 'walkthrough', `${path.basename(name)}.php`);
  const content = new TextDecoder().decode(await vscode.workspace.fs.readFile(file));
  if (vscode.window.tabGroups.activeTabGroup.viewColumn !== vscode.ViewColumn.One) {
    await vscode.commands.executeCommand('workbench.action.moveEditorToFirstGroup');
  }
  // Once there are enough groups, their sizes are the user's.
  if (vscode.window.tabGroups.all.length < 3) {
    await vscode.commands.executeCommand('vscode.setEditorLayout', layout);
  }
  const document = await vscode.workspace.openTextDocument({ language: 'php', content });
  const end = document.positionAt(content.trimEnd().length);
  const editor = await vscode.window.showTextDocument(document, {
    viewColumn: vscode.ViewColumn.Two,
  });
  editor.selection = new vscode.Selection(end, end);
  editor.revealRange(editor.selection);
  // This ticks the example's own step. By default VS Code ticks every step that runs the same command.
  await vscode.commands.executeCommand('setContext', `zvalens.opened.${name}`, true);
  return editor;
}
