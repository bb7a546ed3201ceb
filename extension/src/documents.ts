import * as vscode from 'vscode';
import type { Position, TextDocumentPositionParams } from 'vscode-languageclient';

/** The scheme of the walkthrough's examples. */
export const lessonScheme = 'zvalens-lesson';

/** The documents that the server is told about. */
export const phpDocuments = [
  { language: 'php', scheme: 'file' },
  { language: 'php', scheme: 'untitled' },
  { language: 'php', scheme: lessonScheme },
];

export function isLesson(uri: vscode.Uri): boolean {
  return uri.scheme === lessonScheme;
}

export function isPhp(editor: vscode.TextEditor | undefined): editor is vscode.TextEditor {
  return editor !== undefined && vscode.languages.match(phpDocuments, editor.document) > 0;
}

export function toPosition({ line, character }: Position): vscode.Position {
  return new vscode.Position(line, character);
}

export function positionParams(document: vscode.TextDocument, at: vscode.Position): TextDocumentPositionParams {
  return { textDocument: { uri: document.uri.toString() }, position: { line: at.line, character: at.character } };
}

/** The place a command acts on: the one that a link passed, or else the cursor. Menus pass a Uri. */
export function commandTarget(
  argument?: TextDocumentPositionParams | vscode.Uri,
): TextDocumentPositionParams | undefined {
  if (argument && 'position' in argument) {
    return argument;
  }
  const editor = vscode.window.activeTextEditor;
  return isPhp(editor) ? positionParams(editor.document, editor.selection.active) : undefined;
}

/** The active PHP editor, or one in sight while the heap panel has the focus. */
export function phpEditorInSight(): vscode.TextEditor | undefined {
  return [vscode.window.activeTextEditor, ...vscode.window.visibleTextEditors].find(isPhp);
}
