// npm run release [-- [--out FOLDER] TARGET...]: binaries, .vsix files, the Composer package, the playground and their checksums.
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { parseArgs } from 'node:util';
import { allTargets, build } from './build';
import { packForComposer } from './composer';
import { buildPlayground } from './playgroundBuild';
import { main, root } from './project';

/** What can be named besides a platform. */
const extras = ['composer', 'playground'];

main(async () => {
  const { values, positionals } = parseArgs({ options: { out: { type: 'string' } }, allowPositionals: true });
  const folder = path.resolve(root, values.out ?? 'dist');
  const wants = (extra: string) => positionals.length === 0 || positionals.includes(extra);
  const named = positionals.filter((name) => !extras.includes(name));
  const targets = named.length === 0 && wants('composer') ? allTargets : named;
  const files = targets.length ? await build(targets, folder) : [];
  if (wants('composer')) {
    files.push(packForComposer(targets, folder));
  }
  if (wants('playground')) {
    files.push(...(await buildPlayground(path.join(folder, 'playground'))));
  }
  const sums = files.map(
    (file) =>
      `${createHash('sha256').update(fs.readFileSync(file)).digest('hex')}  ${path.relative(folder, file).replaceAll(path.sep, '/')}\n`,
  );
  fs.writeFileSync(path.join(folder, 'SHA256SUMS'), sums.join(''));
  console.log(`Wrote ${files.length} files and SHA256SUMS to ${folder}`);
});
