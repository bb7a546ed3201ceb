// npm test [-- --race]: the Go tests, then the extension's and the playground's.
import fs from 'node:fs';
import path from 'node:path';
import { parseArgs } from 'node:util';
import { main, root, run } from './project';

const { values } = parseArgs({ options: { race: { type: 'boolean' } } });

main(() => run('go', ['test', ...(values.race ? ['-race'] : []), './...']));

// These run even when the Go tests have failed.
main(() => {
  const files = ['extension', 'playground'].flatMap((part) => {
    const folder = path.join(root, part, 'test');
    return fs.readdirSync(folder).flatMap((name) => (name.endsWith('.test.ts') ? [path.join(folder, name)] : []));
  });
  // One at a time: each file may start an editor and a browser.
  const options = ['--import', 'tsx', '--test', '--test-concurrency=1', '--test-reporter=spec'];
  run(process.execPath, [...options, ...files]);
});
