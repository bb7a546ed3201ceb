import * as vscode from 'vscode';
import type { TextDocumentPositionParams } from 'vscode-languageclient';
import { commandTarget, positionParams } from './documents';
import { CoverageStatus } from './coverageStatus';
import { Dumps } from './dumps';
import { EngineStatus } from './engineStatus';
import { explain, provideExplanations } from './explanations';
import { HeapPanel } from './heapPanel';
import { Measurements } from './measure';
import { Server } from './server';
import { toggleHints } from './settings';
import { verify } from './verify';
import { exampleHeapColumn, Walkthrough } from './walkthrough';

let running: Server | undefined;

export function activate({
  extensionPath,
  extensionUri,
  subscriptions,
  workspaceState,
}: vscode.ExtensionContext): void {
  const server = (running = new Server(extensionPath));
  const status = new EngineStatus(server);
  const dumps = new Dumps(server);
  const measurements = new Measurements(server, extensionPath, workspaceState);
  const walkthrough = new Walkthrough(server, extensionUri);
  const verifyOutput = vscode.window.createOutputChannel('zvalens verify');
  const commands = {
    showHeap: (at?: TextDocumentPositionParams | vscode.Uri) => HeapPanel.show(server, extensionUri, commandTarget(at)),
    showDump: (at?: TextDocumentPositionParams) => dumps.show(commandTarget(at)),
    explain,
    toggleHints,
    selectEngine: () => status.select(),
    verify: () => verify(extensionPath, verifyOutput),
    measure: () => measurements.run(),
    openReport: () => measurements.open(),
    clearReport: () => measurements.clear(),
    restart: () => server.restart(),
    showLog: () => server.log.show(),
    openExample: async (name: string) => {
      const { document, selection } = await walkthrough.open(name);
      await HeapPanel.show(server, extensionUri, positionParams(document, selection.active), exampleHeapColumn);
    },
  };
  subscriptions.push(
    status,
    new CoverageStatus(server),
    provideExplanations(server),
    dumps,
    measurements,
    walkthrough,
    verifyOutput,
    HeapPanel.restoreAfterReload(server, extensionUri),
    vscode.workspace.onDidChangeConfiguration((change) => server.configure(change)),
    ...Object.entries(commands).map(([name, run]) =>
      vscode.commands.registerCommand(`zvalens.${name}`, (argument: unknown) =>
        server.attempt(() => (run as (argument: unknown) => unknown)(argument)),
      ),
    ),
  );
  void server.restart();
}

export async function deactivate(): Promise<void> {
  await running?.stop();
}
