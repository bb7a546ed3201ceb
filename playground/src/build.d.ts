// What scripts/playgroundBuild.ts puts into the bundles.

/** The files that the page loads later. Their names change with their content. */
declare const ASSETS: { analysis: string; analysisBytes: number; analysisWorker: string; layoutWorker: string };

declare const GALLERY: [import('./gallery').Example, ...import('./gallery').Example[]];

/** Go's own wasm_exec.js, which defines the class Go. */
declare module 'go-runtime';

declare class Go {
  importObject: WebAssembly.Imports;
  run(instance: WebAssembly.Instance): Promise<void>;
}
