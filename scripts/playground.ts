// npm run playground [-- --port N] builds dist/playground and serves it. npm run playground:build only builds it.
import { parseArgs } from 'node:util';
import { buildPlayground, playgroundFolder } from './playgroundBuild';
import { serveFolder } from './playgroundServer';
import { main } from './project';

main(async () => {
  const { values } = parseArgs({ options: { serve: { type: 'boolean' }, port: { type: 'string' } } });
  if (values.port !== undefined && !(/^\d+$/.test(values.port) && Number(values.port) < 2 ** 16)) {
    throw new Error(`--port takes a number up to 65535, not "${values.port}"`);
  }
  console.log('Building the playground. The first time takes about a minute.');
  await buildPlayground();
  console.log(`Wrote ${playgroundFolder}`);
  if (values.serve) {
    const { url } = await serveFolder(playgroundFolder, values.port === undefined ? undefined : Number(values.port));
    console.log(`Open ${url}  (Ctrl+C stops the server)`);
  }
});
