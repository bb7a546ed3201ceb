// npm test [-- --race]: the Go tests, then the extension's.
import fs from 'node:fs';
import path from 'node:path';
import { parseArgs } from 'node:util';
import { main, root, run } from './project';

const { values } = parseArgs({ options: { race: { type: 'boolean' } } });

main(() => run('go', ['test', ...(values.race ? ['-race'] : []), './...']));

// These run even when the Go tests have failed.
main(() => {
  const folder = path.join(root, 'extension', 'test');
  const files = fs.readdirSync(folder).filter((name) => name.endsWith('.test.ts'));
  // One at a time: each file may start an editor and a browser.
  const options = ['--import', 'tsx', '--test', '--test-concurrency=1', '--test-reporter=spec'];
  run(process.execPath, [...options, ...files.map((name) => path.join(folder, name))]);
});
