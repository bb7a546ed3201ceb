import * as vscode from 'vscode';
import { phpEditorInSight } from './documents';
import type { Server } from './server';

/** The status bar item that says how many jobs were checked for growth. */
export class CoverageStatus implements vscode.Disposable {
  private readonly item = vscode.window.createStatusBarItem('coverage', vscode.StatusBarAlignment.Right, 99);
  private readonly subscriptions: vscode.Disposable;

  constructor(private readonly server: Server) {
    this.item.name = 'zvalens: jobs checked';
    this.item.command = { title: 'Explain growth', command: 'zvalens.explain', arguments: ['growth'] };
    const update = () => this.update();
    this.subscriptions = vscode.Disposable.from(
      this.item,
      server.onDidChangeCoverage(update),
      server.onDidChange(update),
      vscode.window.onDidChangeActiveTextEditor(update),
    );
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  private update(): void {
    const uri = phpEditorInSight()?.document.uri;
    const folder = uri && vscode.workspace.getWorkspaceFolder(uri);
    const coverage = folder && this.server.coverageOf(folder);
    if (!coverage) {
      this.item.hide();
      return;
    }
    const { jobs, partial, message } = coverage;
    const checked = jobs === 0 ? 'no job found' : `${jobs} ${jobs === 1 ? 'job' : 'jobs'} checked`;
    this.item.text = partial > 0 ? `${checked}, ${partial} in part` : checked;
    this.item.tooltip = message;
    this.item.show();
  }
}
