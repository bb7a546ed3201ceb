// npm run playground:bench: the time from an edit to its hints in Chromium, beside the same work done natively.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { Playground } from '../playground/test/visit';
import { main, root } from './project';

const edits = 60;

async function timesInBrowser(playground: Playground): Promise<number[]> {
  const code = fs.readFileSync(path.join(root, 'playground', 'session', 'testdata', 'shop.php'), 'utf8');
  const visit = await playground.visitor({ viewport: { width: 1400, height: 850 } });
  await visit.open(playground.url);
  await visit.paste(code);
  const times: number[] = [];
  for (let edit = 1; edit <= edits; edit++) {
    await visit.paste(code.replace('edit0', `edit${edit}`));
    times.push(await visit.page.evaluate(() => performance.getEntriesByName('hints')[0]?.duration ?? NaN));
  }
  return times.sort((a, b) => a - b);
}

main(async () => {
  const playground = new Playground();
  await playground.start();
  const times = await timesInBrowser(playground).finally(() => playground.stop());
  const args = ['test', './playground/session', '-run=^$', '-bench=Edit', `-benchtime=${edits}x`];
  const native = Number(/([\d.]+) median-ms/.exec(execFileSync('go', args, { cwd: root, encoding: 'utf8' }))?.[1]);
  const [median = NaN, slow = NaN] = [0.5, 0.95].map((share) => times[Math.floor(edits * share)]);
  console.log(`An edit of a 100-line file to its hints, over ${edits} edits:`);
  console.log(`  Chromium  ${median.toFixed(1)} ms at the median, ${slow.toFixed(1)} ms at the 95th percentile`);
  console.log(`  native    ${native.toFixed(1)} ms at the median`);
  console.log(`  ratio     ${(median / native).toFixed(1)}`);
});
