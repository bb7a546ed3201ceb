import * as vscode from 'vscode';

export function settings(): vscode.WorkspaceConfiguration {
  return vscode.workspace.getConfiguration('zvalens');
}

/** Flips the setting where it is in force, so that a workspace's value cannot hide the change. */
export async function toggleHints(): Promise<void> {
  const key = 'hints.enabled';
  const inWorkspace = settings().inspect(key)?.workspaceValue !== undefined;
  await settings().update(key, !settings().get<boolean>(key), !inWorkspace);
}

/** Stores a choice of engine with the workspace, if one is open. `automatic` hands it back to the project. */
export async function chooseEngine<T>(key: 'php' | 'opcache', value: T, automatic: T): Promise<void> {
  const global = !vscode.workspace.workspaceFolders?.length;
  const inherited = global ? automatic : (settings().inspect(key)?.globalValue ?? automatic);
  await settings().update(key, value === automatic && inherited === automatic ? undefined : value, global);
}
