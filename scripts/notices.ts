// Collects the licences of the libraries that are compiled into a release, as they require.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { root } from './project';

/** `bundled` lists the files in the JavaScript bundles; `environments` has one for each Go target. */
export function notices(bundled: string[], environments: NodeJS.ProcessEnv[]): string {
  const libraries = new Map([goItself(), ...environments.flatMap(goModules), ...npmPackages(bundled)]);
  const sections = [...libraries].map(([name, folder]) => {
    const licences = fs.readdirSync(folder).filter((file) => /^((un)?licen[cs]e|copying|notice)/i.test(file));
    if (licences.length === 0) {
      throw new Error(`${name} has no licence file, so it cannot be shipped`);
    }
    return [`==== ${name}`, ...licences.map((file) => fs.readFileSync(path.join(folder, file), 'utf8').trim())].join(
      '\n\n',
    );
  });
  const preface = 'zvalens includes these libraries, unchanged. The source of each is published under the name given.';
  return `${[preface, ...sections].join('\n\n')}\n`;
}

/** Its runtime and standard library are in every binary. */
function goItself(): [string, string] {
  return ['Go', execFileSync('go', ['env', 'GOROOT'], { cwd: root, encoding: 'utf8' }).trim()];
}

function goModules(env: NodeJS.ProcessEnv): [string, string][] {
  const format = '{{with .Module}}{{if not .Main}}Go module {{.Path}} {{.Version}}\t{{.Dir}}{{end}}{{end}}';
  const listing = execFileSync('go', ['list', '-deps', '-f', format, '.'], { cwd: root, env, encoding: 'utf8' });
  return listing
    .split('\n')
    .filter(Boolean)
    .map((line) => line.split('\t') as [string, string]);
}

function npmPackages(bundled: string[]): [string, string][] {
  const folders = new Set(bundled.flatMap((file) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(file) ?? []));
  return [...folders].map((relative) => {
    const folder = path.resolve(root, relative);
    const { name, version } = JSON.parse(fs.readFileSync(path.join(folder, 'package.json'), 'utf8')) as {
      name: string;
      version: string;
    };
    return [`npm package ${name} ${version}`, folder];
  });
}
