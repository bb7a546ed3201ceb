import { execFileSync, spawnSync } from 'node:child_process';
import path from 'node:path';
import which from 'which';
import { hostTarget, vsixName } from '../../scripts/build';
import { root } from '../../scripts/project';

/** Test options that skip when something is missing. With CI=true nothing may skip, so they throw instead. */
function unless(missing: string[]): { skip: string | false } {
  const reason = missing.length > 0 && `needs ${missing.join(' and ')} on PATH`;
  if (reason && process.env.CI === 'true') {
    throw new Error(`This test ${reason}.`);
  }
  return { skip: reason };
}

export function needsEditor(...others: string[]): { skip: string | false } {
  return unless(['code-server', 'chromium', ...others].filter((name) => !which.sync(name, { nothrow: true })));
}

export function needsChromium(): { skip: string | false } {
  return unless(which.sync('chromium', { nothrow: true }) ? [] : ['chromium']);
}

export function needsXdebug(): { skip: string | false } {
  const probe = spawnSync('php', [
    '-n',
    '-d',
    'zend_extension=xdebug',
    '-r',
    'exit((int) !extension_loaded("xdebug"));',
  ]);
  return unless(probe.status === 0 ? [] : ['php with Xdebug']);
}

/** Runs the release command with these arguments, and returns what it printed. */
export function release(...args: string[]): string {
  const script = path.join(root, 'scripts', 'release.ts');
  return execFileSync(process.execPath, ['--import', 'tsx', script, ...args], {
    cwd: root,
    encoding: 'utf8',
    stdio: 'pipe',
  });
}

/** Releases this machine's target into a folder, and returns the .vsix. */
export function releasedVsix(folder: string): string {
  release('--out', folder, hostTarget);
  return path.join(folder, vsixName(hostTarget));
}
