import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import which from 'which';

export interface CodeServer {
  host: string;
  stop(): Promise<void>;
}

const quietSettings = {
  'workbench.startupEditor': 'none',
  'workbench.secondarySideBar.defaultVisibility': 'hidden',
  'workbench.welcomePage.walkthroughs.openOnInstall': false,
  'workbench.commandPalette.history': 0,
  'chat.disableAIFeatures': true,
  'php.validate.enable': false,
  'git.enabled': false,
  // As on the desktop. In a browser VS Code saves a second after each edit, which a test would race with.
  'files.autoSave': 'off',
  'security.workspace.trust.startupPrompt': 'never',
  'editor.minimap.enabled': false,
  'editor.stickyScroll.enabled': false,
  // Typed text arrives exactly as typed.
  'editor.quickSuggestions': { other: 'off' },
  'editor.suggestOnTriggerCharacters': false,
  'editor.parameterHints.enabled': false,
  'editor.autoClosingBrackets': 'never',
  'editor.autoClosingQuotes': 'never',
};

/** Starts a code-server on loopback that has only this .vsix, and keeps all its state in `home`. */
export async function startCodeServer(
  home: string,
  vsix: string,
  settings: object,
  trusted: boolean,
): Promise<CodeServer> {
  const data = path.join(home, 'data');
  // To the browser this machine is a remote one, and settings that name a program are read only from Machine.
  for (const [scope, values] of Object.entries({ User: quietSettings, Machine: settings })) {
    fs.mkdirSync(path.join(data, scope), { recursive: true });
    fs.writeFileSync(path.join(data, scope, 'settings.json'), JSON.stringify(values));
  }

  const program = which.sync('code-server');
  const env = { HOME: home, PATH: pathWithoutGo(home, path.dirname(program)), EXTENSIONS_GALLERY: '{}' };
  const folders = ['--user-data-dir', data, '--extensions-dir', path.join(home, 'extensions')];
  execFileSync(program, [...folders, '--install-extension', vsix], { env, stdio: 'pipe' });

  const flags = '--auth none --bind-addr 127.0.0.1:0 --disable-telemetry --disable-update-check --disable-proxy'.split(
    ' ',
  );
  const args = [...folders, ...flags, ...(trusted ? ['--disable-workspace-trust'] : [])];
  // Detached, it leads a process group that holds its extension host and the server too.
  const child = spawn(program, args, { env, detached: true, stdio: ['ignore', 'pipe', 'pipe'] });
  const kill = () => {
    if (child.pid !== undefined && child.exitCode === null && child.signalCode === null) {
      process.kill(-child.pid, 'SIGKILL');
    }
  };
  process.once('exit', kill);
  const exited = once(child, 'exit');

  let log = '';
  const host = await new Promise<string>((resolve, reject) => {
    const read = (chunk: Buffer) => {
      log += chunk.toString();
      const address = /listening on http:\/\/(127\.0\.0\.1:\d+)\//.exec(log)?.[1];
      if (address) {
        resolve(address);
      }
    };
    child.stdout.on('data', read);
    child.stderr.on('data', read);
    exited.then(() => reject(new Error(`code-server ended:\n${log}`)), reject);
  });
  return {
    host,
    stop: async () => {
      kill();
      await exited;
    },
  };
}

/** A PATH with only what code-server's launcher needs, its own Node first. */
function pathWithoutGo(home: string, editorFolder: string): string {
  const bin = path.join(home, 'bin');
  fs.mkdirSync(bin);
  for (const name of ['node', 'bash', 'sh', 'env', 'dirname', 'readlink', 'realpath', 'uname']) {
    const found = which.sync(name, { path: [editorFolder, process.env.PATH].join(path.delimiter) });
    fs.symlinkSync(found, path.join(bin, name));
  }
  return bin;
}
