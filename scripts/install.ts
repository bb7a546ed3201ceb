// npm run install-extension [-- EDITOR [ARGUMENT...]]: builds the .vsix for this machine and installs it.
import spawn from 'cross-spawn';
import path from 'node:path';
import which from 'which';
import { build, hostTarget, vsixName } from './build';
import { main, root } from './project';

const editors = ['code', 'code-insiders', 'codium', 'code-server'];

main(async () => {
  const folder = path.join(root, 'dist');
  await build([hostTarget], folder);
  const vsix = path.join(folder, vsixName(hostTarget));

  const [named, ...args] = process.argv.slice(2);
  const candidates = named === undefined ? editors : [named];
  const editor = candidates.find((name) => which.sync(name, { nothrow: true }));
  if (editor === undefined) {
    throw new Error(
      `Found no ${candidates.join(', ')} on PATH. In the editor, run "Extensions: Install from VSIX..." and choose ${vsix}`,
    );
  }
  // On Windows the editor's command is a .cmd file, which Node's own spawn refuses.
  if (spawn.sync(editor, [...args, '--install-extension', vsix, '--force'], { stdio: 'inherit' }).status !== 0) {
    throw new Error(`${editor} could not install ${vsix}`);
  }
});
