// Packs the binaries and their launcher as a Composer package.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import manifest from '../package.json';
import { binaryName } from './build';
import { root, run } from './project';

export const composerName = `zvalens-${manifest.version}-composer.tar.gz`;

/** Packs the targets' binaries, which are in the folder with their notices. Returns the archive. */
export function packForComposer(targets: string[], folder: string): string {
  const stage = fs.mkdtempSync(path.join(os.tmpdir(), 'zvalens-composer-'));
  try {
    const content = path.join(stage, 'zvalens');
    fs.cpSync(path.join(root, 'packaging', 'composer'), content, { recursive: true });
    fs.copyFileSync(path.join(root, 'LICENSE'), path.join(content, 'LICENSE'));
    fs.copyFileSync(path.join(folder, 'NOTICES.txt'), path.join(content, 'NOTICES.txt'));
    for (const target of targets) {
      // The Linux binaries are static, so the launcher runs them on Alpine too.
      const name = binaryName(target).replace(`${manifest.version}-`, '').replace('alpine', 'linux');
      fs.cpSync(path.join(folder, binaryName(target)), path.join(content, 'bin', name));
    }
    const description = path.join(content, 'composer.json');
    const fields = JSON.parse(fs.readFileSync(description, 'utf8')) as object;
    fs.writeFileSync(description, `${JSON.stringify({ ...fields, version: manifest.version }, null, 4)}\n`);

    const archive = path.join(folder, composerName);
    run('tar', ['--format=ustar', '-czf', archive, '-C', stage, 'zvalens'], {
      env: { ...process.env, COPYFILE_DISABLE: '1' }, // or macOS adds a hidden twin of each file
    });
    return archive;
  } finally {
    fs.rmSync(stage, { recursive: true });
  }
}
