// Builds the playground: static files that work from any folder of any web server.
import * as esbuild from 'esbuild';
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { gzipSync } from 'node:zlib';
import manifest from '../package.json';
import type { Example } from '../playground/src/gallery';
import { notices } from './notices';
import { root, run } from './project';

export const playgroundFolder = path.join(root, 'dist', 'playground');

/** The steps of VS Code's walkthrough, whose lines are paragraphs and whose last line is its button. */
export function gallery(): Example[] {
  return manifest.contributes.walkthroughs
    .flatMap(({ steps }) => steps)
    .map(({ id, title, description }) => ({
      id,
      title,
      lesson: description.split('\n').slice(0, -1).join('\n\n'),
      // Git on Windows may check it out with CRLF.
      code: fs.readFileSync(path.join(root, 'extension', 'walkthrough', `${id}.php`), 'utf8').replaceAll('\r\n', '\n'),
    }));
}

/** Replaces a folder with the playground. Returns its files. */
export async function buildPlayground(folder = playgroundFolder): Promise<string[]> {
  fs.rmSync(folder, { recursive: true, force: true });
  fs.mkdirSync(folder, { recursive: true });
  // A name that changes with the content keeps a browser's cache from mixing two releases.
  const write = (name: string, content: Uint8Array): string => {
    const hashed = name.replace('.', `-${createHash('sha256').update(content).digest('hex').slice(0, 10)}.`);
    fs.writeFileSync(path.join(folder, hashed), content);
    return hashed;
  };
  const goRoot = execFileSync('go', ['env', 'GOROOT'], { cwd: root, encoding: 'utf8' }).trim();
  const bundled: string[] = [];
  const bundle = async (name: string, define: Record<string, string> = {}): Promise<string> => {
    const { outputFiles, metafile } = await esbuild.build({
      absWorkingDir: root,
      entryPoints: [`playground/src/${name}`],
      alias: { 'go-runtime': path.join(goRoot, 'lib', 'wasm', 'wasm_exec.js') },
      define,
      bundle: true,
      minify: true,
      metafile: true,
      write: false,
      target: 'es2023',
    });
    bundled.push(...Object.keys(metafile.inputs));
    return write(name.replace(/\.ts$/, '.js'), Buffer.concat(outputFiles.map(({ contents }) => contents)));
  };

  const analysis = gzipSync(compileAnalysis(folder), { level: 9 });
  const assets: typeof ASSETS = {
    analysis: write('analysis.bin', analysis),
    analysisBytes: analysis.length,
    analysisWorker: await bundle('worker.ts'),
    layoutWorker: write('layout.js', fs.readFileSync(require.resolve('elkjs/lib/elk-worker.min.js'))),
  };
  const page = fs
    .readFileSync(path.join(root, 'playground', 'index.html'), 'utf8')
    .replace('main.js', await bundle('main.ts', { ASSETS: JSON.stringify(assets), GALLERY: JSON.stringify(gallery()) }))
    .replace('style.css', await bundle('style.css'));
  fs.writeFileSync(path.join(folder, 'index.html'), page);
  fs.copyFileSync(path.join(root, 'extension', 'media', 'icon.svg'), path.join(folder, 'icon.svg'));
  const ownLicence = fs.readFileSync(path.join(root, 'LICENSE'), 'utf8');
  fs.writeFileSync(path.join(folder, 'NOTICES.txt'), `${ownLicence}\n${notices(bundled, [process.env])}`);
  return fs.readdirSync(folder).map((name) => path.join(folder, name));
}

function compileAnalysis(folder: string): Buffer {
  const file = path.join(folder, 'analysis.wasm');
  run('go', ['build', '-trimpath', '-buildvcs=false', '-ldflags', '-s -w', '-o', file, './playground/wasm'], {
    env: { ...process.env, GOOS: 'js', GOARCH: 'wasm' },
  });
  const wasm = fs.readFileSync(file);
  fs.rmSync(file);
  return wasm;
}
