// Builds the server and the .vsix that holds it.
import { createVSIX } from '@vscode/vsce';
import * as esbuild from 'esbuild';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import manifest from '../package.json';
import { notices } from './notices';
import { root, run } from './project';

/** Go's name for each platform, by VS Code's. */
const platforms = new Map([
  ['linux-x64', { GOOS: 'linux', GOARCH: 'amd64' }],
  ['linux-arm64', { GOOS: 'linux', GOARCH: 'arm64' }],
  ['alpine-x64', { GOOS: 'linux', GOARCH: 'amd64' }],
  ['alpine-arm64', { GOOS: 'linux', GOARCH: 'arm64' }],
  ['darwin-x64', { GOOS: 'darwin', GOARCH: 'amd64' }],
  ['darwin-arm64', { GOOS: 'darwin', GOARCH: 'arm64' }],
  ['win32-x64', { GOOS: 'windows', GOARCH: 'amd64' }],
  ['win32-arm64', { GOOS: 'windows', GOARCH: 'arm64' }],
]);

export const allTargets = [...platforms.keys()];
export const hostTarget = `${fs.existsSync('/etc/alpine-release') ? 'alpine' : process.platform}-${process.arch}`;

function programSuffix(target: string): string {
  return target.startsWith('win32') ? '.exe' : '';
}

export function binaryName(target: string): string {
  return `zvalens-${manifest.version}-${target}${programSuffix(target)}`;
}

export function vsixName(target: string): string {
  return `zvalens-${manifest.version}-${target}.vsix`;
}

/** Writes a binary and a .vsix for each target, and their licence notices, to a folder. Returns the files. */
export async function build(targets: string[], folder: string): Promise<string[]> {
  const unknown = targets.find((target) => !platforms.has(target));
  if (unknown !== undefined) {
    throw new Error(`unknown target "${unknown}": choose from ${allTargets.join(', ')}`);
  }
  fs.mkdirSync(folder, { recursive: true });
  const stage = fs.mkdtempSync(path.join(os.tmpdir(), 'zvalens-vsix-'));
  try {
    const environments = targets.map(goEnvironment);
    const noticeFile = path.join(folder, 'NOTICES.txt');
    fs.writeFileSync(noticeFile, notices(await bundle(stage), environments));
    fs.copyFileSync(noticeFile, path.join(stage, 'NOTICES.txt'));
    copyAssets(stage);
    const files = [noticeFile];
    for (const target of targets) {
      files.push(...(await buildTarget(target, stage, folder)));
    }
    return files;
  } finally {
    fs.rmSync(stage, { recursive: true });
  }
}

function goEnvironment(target: string): NodeJS.ProcessEnv {
  return { ...process.env, ...platforms.get(target), CGO_ENABLED: '0' };
}

/** Bundles the client and the heap panel's page. Returns the source files that went in. */
async function bundle(stage: string): Promise<string[]> {
  const common = { absWorkingDir: root, bundle: true, minify: true, metafile: true, target: 'es2023' } as const;
  const out = path.join(stage, 'extension', 'out');
  const results = await Promise.all([
    esbuild.build({
      ...common,
      entryPoints: ['extension/src/extension.ts'],
      outdir: out,
      platform: 'node',
      external: ['vscode'],
    }),
    esbuild.build({
      ...common,
      entryPoints: ['extension/webview/main.ts', 'extension/webview/style.css'],
      outdir: path.join(out, 'webview'),
    }),
  ]);
  return results.flatMap(({ metafile }) => Object.keys(metafile.inputs));
}

function copyAssets(stage: string): void {
  for (const name of ['package.json', 'LICENSE', 'CHANGELOG.md', manifest.icon, 'extension/walkthrough']) {
    fs.cpSync(path.join(root, name), path.join(stage, name), { recursive: true });
  }
  fs.copyFileSync(path.join(root, 'extension', 'README.md'), path.join(stage, 'README.md'));
  // The stage holds only what ships. Without this file vsce warns that nothing is left out.
  fs.writeFileSync(path.join(stage, '.vscodeignore'), '');
}

async function buildTarget(target: string, stage: string, folder: string): Promise<string[]> {
  const binary = path.join(folder, binaryName(target));
  const vsix = path.join(folder, vsixName(target));
  run('go', ['build', '-trimpath', '-ldflags', '-s -w', '-o', binary, '.'], {
    env: goEnvironment(target),
  });
  fs.rmSync(path.join(stage, 'bin'), { recursive: true, force: true });
  fs.cpSync(binary, path.join(stage, 'bin', `zvalens${programSuffix(target)}`));
  await createVSIX({ cwd: stage, packagePath: vsix, target, dependencies: false, allowMissingRepository: true });
  return [binary, vsix];
}
