// Runs the analysis off the page's thread. The first message is its module, and each later one a question.
import 'go-runtime';
import { messageOf } from '../../extension/src/messages';
import type { FromWorker, ToWorker } from './protocol';

declare function zvalensAnswer(question: string): string | undefined;

let started: Promise<void> | undefined;

async function start(module: WebAssembly.Module): Promise<void> {
  const go = new Go();
  // Go's main has run, and is waiting for questions, by the time that run returns its promise.
  void go.run(await WebAssembly.instantiate(module, go.importObject));
}

async function answer(question: object): Promise<FromWorker> {
  try {
    await started;
    const reply = zvalensAnswer(JSON.stringify(question));
    return reply === undefined ? { stopped: 'it ran out of memory or met a fault' } : (JSON.parse(reply) as FromWorker);
  } catch (error) {
    // WebAssembly recurses on the browser's stack, which is far smaller than Go's.
    const overflowed = /call stack|recursion/.test(messageOf(error));
    return { stopped: overflowed ? "the code or its values nest too deep for this browser's stack" : messageOf(error) };
  }
}

addEventListener('message', ({ data }: MessageEvent<ToWorker>) => {
  if ('module' in data) {
    started = start(data.module);
  } else {
    void answer(data.question).then((reply) => postMessage(reply));
  }
});
