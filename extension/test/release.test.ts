import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { after, before, describe, it } from 'node:test';
import manifest from '../../package.json';
import { binaryName, hostTarget } from '../../scripts/build';
import { release, releasedVsix } from './tools';

describe('the release command', () => {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'zvalens-release-'));
  const binary = path.join(folder, binaryName(hostTarget));
  const read = (name: string) => fs.readFileSync(path.join(folder, name));

  before(() => releasedVsix(folder));
  after(() => fs.rmSync(folder, { recursive: true }));

  it('lists every file it writes with its checksum', () => {
    const files = fs.readdirSync(folder).filter((name) => name !== 'SHA256SUMS');
    assert.equal(files.length, 3);
    assert.deepEqual(
      read('SHA256SUMS').toString().trimEnd().split('\n').sort(),
      files.map((name) => `${createHash('sha256').update(read(name)).digest('hex')}  ${name}`).sort(),
    );
  });

  it("gives the binary the extension's version", () => {
    assert.equal(execFileSync(binary, ['--version'], { encoding: 'utf8' }).trim(), `zvalens ${manifest.version}`);
  });

  it('ships the licences of the Go and the JavaScript libraries', () => {
    assert.match(read('NOTICES.txt').toString(), /Go module go\.lsp\.dev\/protocol[^]*npm package elkjs/);
  });

  it('offers in the settings exactly the versions that the binary accepts', () => {
    const offered = manifest.contributes.configuration.properties['zvalens.php'].enum.filter(Boolean).reverse();
    assert.throws(
      () => execFileSync(binary, ['dump', '--php', '4.0', 'any.php'], { stdio: 'pipe' }),
      ({ stderr }: { stderr: Buffer }) =>
        stderr
          .toString()
          .trimEnd()
          .endsWith(`one of ${offered.join(', ')}`),
    );
  });

  it('refuses an unknown target, and names the known ones', () => {
    assert.throws(() => release('--out', folder, 'amiga'), /unknown target "amiga": choose from linux-x64, /);
  });
});
