import * as vscode from 'vscode';
import { explainRequest } from './protocol';
import type { Server } from './server';

const scheme = 'zvalens-explanation';

/** Gives the page that explains a finding's code. */
export function provideExplanations(server: Server): vscode.Disposable {
  return vscode.workspace.registerTextDocumentContentProvider(scheme, {
    provideTextDocumentContent: (uri) => server.request(explainRequest, { code: uri.query }),
  });
}

export async function explain(code: string): Promise<void> {
  const uri = vscode.Uri.from({ scheme, path: `/${code}.md`, query: code });
  await vscode.commands.executeCommand('markdown.showPreviewToSide', uri);
}
