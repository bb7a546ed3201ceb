// npm run release [-- [--out FOLDER] TARGET...]: binaries, .vsix files, the Composer package and their checksums.
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { parseArgs } from 'node:util';
import { allTargets, build } from './build';
import { packForComposer } from './composer';
import { main, root } from './project';

main(async () => {
  const { values, positionals } = parseArgs({ options: { out: { type: 'string' } }, allowPositionals: true });
  const folder = path.resolve(root, values.out ?? 'dist');
  const wants = (extra: string) => positionals.length === 0 || positionals.includes(extra);
  const named = positionals.filter((name) => name !== 'composer');
  const targets = named.length ? named : allTargets;
  const files = await build(targets, folder);
  if (wants('composer')) {
    files.push(packForComposer(targets, folder));
  }
  const sums = files.map(
    (file) => `${createHash('sha256').update(fs.readFileSync(file)).digest('hex')}  ${path.basename(file)}\n`,
  );
  fs.writeFileSync(path.join(folder, 'SHA256SUMS'), sums.join(''));
  console.log(`Wrote ${files.length} files and SHA256SUMS to ${folder}`);
});
