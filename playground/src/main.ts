// The playground's page: it joins the editor, the analysis and the panes.
import { comparedVersions } from '../../extension/src/heap';
import { messageOf } from '../../extension/src/messages';
import { Analyser } from './analyser';
import { Controls } from './controls';
import { Desk } from './desk';
import { downloadAnalysis } from './download';
import { Editor } from './editor';
import { guardFocus } from './focus';
import { HeapPane } from './heapPane';
import { notify, withdraw } from './notices';
import { part } from './page';
import type { Answers, Choices, Program, Question } from './protocol';
import { Reports } from './reports';
import { sizeLimit, type Sheet } from './sheet';

/** Hints follow each key. The rest waits for this long a pause, so that half-typed code does not flash warnings. */
const restMilliseconds = 200;

let analysis: { analyser: Analyser; choices: Choices } | undefined;
/** Counts changes of the code and the settings. An answer to an earlier revision is dropped. */
let revision = 0;
let resting: number | undefined;

const desk = new Desk(showSheet, () => controls.listSheets());
const controls = new Controls(desk, changeSettings);
const editor = new Editor(part('editor'), {
  edited: (replacesAll) => {
    analyse(restMilliseconds);
    desk.edit(editor.code, editor.cursor, replacesAll);
  },
  moved: () => {
    desk.sheet.cursor = editor.cursor;
    void heap.refresh();
  },
  refused: (length) =>
    notify('sheet', `That would make ${length.toLocaleString('en')} characters, so it was left out. ${sizeLimit}`),
  hover: async (at) => {
    const hover = (await ask('hover', { at }))?.answer;
    return hover ? reports.tooltip(hover) : null;
  },
  quickFix: () => reports.focusFix(),
});
const heap = new HeapPane(editor, {
  heapsAt: async (at) => {
    const { php } = program();
    const versions = desk.sheet.comparing ? comparedVersions(php, analysis?.choices.versions ?? []) : [php];
    return ask('heaps', { at, versions });
  },
  comparing: () => desk.sheet.comparing,
  compare: (comparing) => changeSettings({ comparing }),
});
const reports: Reports = new Reports(editor, heap);
guardFocus(() => editor.resume());

function program(): Program {
  const { php = analysis?.choices.php ?? '', opcache, hints } = desk.sheet;
  return { code: editor.code, php, opcache, hints };
}

/** Gives undefined unless the code and the settings are still those that were asked about. */
async function ask<Kind extends keyof Answers>(
  kind: Kind,
  details: Question = {},
): Promise<{ answer: Answers[Kind] | undefined } | undefined> {
  const asked = revision;
  const answer = await analysis?.analyser.ask(kind, { ...program(), ...details });
  return analysis && asked === revision ? { answer } : undefined;
}

function changeSettings(settings: Partial<Sheet>): void {
  desk.change(settings);
  analyse(0);
}

function showSheet(): void {
  editor.open(desk.sheet.code, desk.sheet.cursor);
  desk.sheet.cursor = editor.cursor;
  showSettings();
}

function showSettings(): void {
  const { php } = desk.sheet;
  if (analysis && php !== undefined && !analysis.choices.versions.includes(php)) {
    desk.sheet.php = undefined;
    notify('sheet', `This playground has no PHP ${php.slice(0, 20)}, so it shows PHP ${analysis.choices.php}.`);
  }
  controls.show(analysis?.choices);
  analyse(0);
}

function analyse(rest: number): void {
  const started = performance.now();
  revision++;
  withdraw('code');
  clearTimeout(resting);
  part('panes').ariaBusy = 'true';
  void ask('hints').then((current) => {
    if (current) {
      editor.showHints(current.answer ?? []);
      // For the benchmark, and the browser's profiler.
      performance.clearMeasures('hints');
      performance.measure('hints', { start: started });
      resting = window.setTimeout(() => void analyseRest(), rest);
    }
  });
}

async function analyseRest(): Promise<void> {
  const asked = revision;
  const findings = await ask('findings');
  if (!findings) {
    return;
  }
  reports.showFindings(findings.answer);
  await heap.refresh();
  const output = asked === revision && (await ask('output'));
  if (output) {
    reports.showOutput(output.answer);
    part('panes').ariaBusy = 'false';
  }
}

async function loadAnalysis(): Promise<void> {
  const progress = part('progress', HTMLProgressElement);
  const module = await downloadAnalysis((share) => (progress.value = share));
  const analyser = new Analyser(module, (trouble, code) => {
    withdraw('analysis');
    if (code === undefined || code === editor.code) {
      notify(code === undefined ? 'analysis' : 'code', trouble);
    }
  });
  const choices = await analyser.ask('choices', {});
  if (!choices) {
    throw new Error('it does not start in this browser');
  }
  analysis = { analyser, choices };
  showSettings();
}

void desk
  .openAddress()
  .then(loadAnalysis)
  .catch((error: unknown) =>
    notify('analysis', `The analysis could not be loaded: ${messageOf(error)}.`, 'Reload', () => location.reload()),
  )
  .finally(() => part('loading').remove());
