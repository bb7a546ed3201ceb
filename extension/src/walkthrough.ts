import path from 'node:path';
import * as vscode from 'vscode';

/** Opens an unsaved copy of a walkthrough example, with the cursor on its last statement. */
export async function openExample(extensionUri: vscode.Uri, name: string): Promise<vscode.TextEditor> {
  const file = vscode.Uri.joinPath(extensionUri, 'extension', 'walkthrough', `${path.basename(name)}.php`);
  const content = new TextDecoder().decode(await vscode.workspace.fs.readFile(file));
  const document = await vscode.workspace.openTextDocument({ language: 'php', content });
  const end = document.positionAt(content.trimEnd().length);
  return vscode.window.showTextDocument(document, {
    viewColumn: vscode.ViewColumn.One,
    selection: new vscode.Range(end, end),
  });
}
