import type { Answers, FromWorker, Question, ToWorker } from './protocol';

/** The analysis bounds its own work, so this long a silence means that the worker is lost. */
const patienceSeconds = 20;

interface Request {
  question: Question & { kind: keyof Answers };
  settle: (answer: unknown) => void;
  retried?: boolean;
}

/** The page's end of the worker. It asks one question at a time, so that those overtaken by typing are never asked. */
export class Analyser {
  private worker: Worker | undefined;
  private readonly waiting = new Map<keyof Answers, Request>();
  private running: Request | undefined;
  private watchdog: number | undefined;

  constructor(
    private readonly module: WebAssembly.Module,
    /** A trouble comes with the code that causes it, if any does. */
    private readonly tell: (trouble: string, code?: string) => void,
  ) {}

  /** Gives undefined if a newer question of its kind took its place, or after a trouble that has been told. */
  ask<Kind extends keyof Answers>(kind: Kind, question: Question): Promise<Answers[Kind] | undefined> {
    return new Promise((resolve) => {
      this.waiting.get(kind)?.settle(undefined);
      this.waiting.set(kind, { question: { ...question, kind }, settle: resolve as Request['settle'] });
      this.askNext();
    });
  }

  private askNext(): void {
    const [first] = this.waiting.values();
    const request = this.waiting.get('hints') ?? first;
    if (request && !this.running) {
      this.waiting.delete(request.question.kind);
      this.run(request);
    }
  }

  private run(request: Request): void {
    this.running = request;
    this.worker ??= this.start();
    this.worker.postMessage({ question: request.question } satisfies ToWorker);
    this.watchdog = window.setTimeout(
      () => this.stopped(`it gave no answer in ${patienceSeconds} seconds`),
      patienceSeconds * 1000,
    );
  }

  private start(): Worker {
    const worker = new Worker(ASSETS.analysisWorker);
    worker.postMessage({ module: this.module } satisfies ToWorker);
    worker.onerror = ({ message }) => this.stopped(message || 'its script did not load');
    worker.onmessage = ({ data }: MessageEvent<FromWorker>) => {
      if ('stopped' in data) {
        this.stopped(data.stopped);
        return;
      }
      if (data.error) {
        this.tell(`The analysis failed: ${data.error}.`, this.running?.question.code);
      }
      this.finish(data.error ? undefined : data.answer);
    };
    return worker;
  }

  private finish(answer: unknown): void {
    clearTimeout(this.watchdog);
    this.running?.settle(answer);
    this.running = undefined;
    this.askNext();
  }

  /** A question gets one more try in a new worker. If that stops too, the code is the cause. */
  private stopped(reason: string): void {
    clearTimeout(this.watchdog);
    if (this.worker) {
      this.worker.onerror = this.worker.onmessage = null;
      this.worker.terminate();
      this.worker = undefined;
    }
    const request = this.running;
    if (request?.retried) {
      this.tell(
        `The analysis stopped twice on this code (${reason}). It starts again when you edit.`,
        request.question.code,
      );
      for (const [kind, { question, settle }] of this.waiting) {
        if (question.code === request.question.code) {
          this.waiting.delete(kind);
          settle(undefined);
        }
      }
      this.finish(undefined);
      return;
    }
    this.tell(`The analysis stopped (${reason}), and has been started again.`);
    if (request) {
      this.run({ ...request, retried: true });
    }
  }
}
