// npm run playground:bench: the time from a key to its hints in Chromium, beside the same work done natively.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { Playground } from '../playground/test/visit';
import { main, root } from './project';

const edits = 60;

/** From Chromium's trace, in microseconds. `tdur` is the processor time of the event's thread. */
interface TraceEvent {
  name: string;
  ph: string;
  pid: number;
  ts: number;
  dur?: number;
  tdur?: number;
}

async function traceTyping(playground: Playground): Promise<TraceEvent[]> {
  const code = fs.readFileSync(path.join(root, 'playground', 'session', 'testdata', 'shop.php'), 'utf8');
  const visit = await playground.visitor();
  await visit.open(`${playground.linkTo(code)}&at=${code.indexOf("'edit'") + "'edit".length}`);
  await visit.page.getByLabel('PHP code').focus();
  const categories = ['blink.user_timing', 'disabled-by-default-devtools.timeline'];
  await playground.browser.startTracing(visit.page, { categories });
  for (let edit = 0; edit < edits; edit++) {
    await visit.page.keyboard.press('x');
    await visit.settled();
  }
  return (JSON.parse((await playground.browser.stopTracing()).toString()) as { traceEvents: TraceEvent[] }).traceEvents;
}

/** For each edit, the time that passed, and the processor time of every task of the page and its workers meanwhile. */
function timesOf(trace: TraceEvent[]): { elapsed: number; processor: number }[] {
  const marks = (phase: string) =>
    trace.filter(({ name, ph }) => name === 'hints' && ph === phase).sort((a, b) => a.ts - b.ts);
  const ends = marks('e');
  return marks('b').map(({ pid, ts: start }, index) => {
    const end = ends[index]?.ts ?? NaN;
    const tasks = trace.filter(
      (task) => task.name === 'RunTask' && task.pid === pid && task.ts < end && task.ts + (task.dur ?? 0) > start,
    );
    return { elapsed: (end - start) / 1000, processor: tasks.reduce((sum, { tdur = 0 }) => sum + tdur, 0) / 1000 };
  });
}

main(async () => {
  const playground = new Playground();
  await playground.start();
  const times = timesOf(await traceTyping(playground).finally(() => playground.stop()));
  const args = ['test', './playground/session', '-run=^$', '-bench=Edit', `-benchtime=${edits}x`];
  const native = Number(/([\d.]+) median-ms/.exec(execFileSync('go', args, { cwd: root, encoding: 'utf8' }))?.[1]);
  console.log(`From a key to the hints of a 100-line file, the median of ${times.length} edits:`);
  console.log(`  native               ${native.toFixed(1)} ms`);
  for (const kind of ['elapsed', 'processor'] as const) {
    const median = times.map((time) => time[kind]).sort((a, b) => a - b)[times.length >> 1] ?? NaN;
    console.log(`  Chromium, ${kind.padEnd(10)} ${median.toFixed(1)} ms, ${(median / native).toFixed(1)}× native`);
  }
});
