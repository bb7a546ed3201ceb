// The answer to zvalens/heap (see docs/protocol.md), and what the panel and its page say to each other.
// The playground shares these, and has its own kind of Place.

export interface Heap<Place = unknown> {
  engine: string;
  remark?: string;
  statement: Place;
  previous?: Place;
  next?: Place;
  nodes: HeapNode[];
  edges: HeapEdge<Place>[];
  collector: CollectorStep[];
  /** Only in an answer to zvalens/measured. */
  series?: SizeAfter[];
}

export interface SizeAfter {
  jobs: number;
  bytes: number;
  size: string;
}

export interface HeapNode {
  id: string;
  kind: 'variable' | 'outside' | 'scalar' | 'string' | 'array' | 'object' | 'reference' | 'unknown' | 'folded';
  label: string;
  refcount?: string;
  isRef?: boolean;
  inRing?: boolean;
  garbage?: boolean;
  changed?: boolean;
  uncertain?: boolean;
  selected?: boolean;
}

export interface HeapEdge<Place = unknown> {
  from: string;
  to: string;
  label?: string;
  made?: Place;
  inRing?: boolean;
  changed?: boolean;
  uncertain?: boolean;
}

export type Mark = 'root' | 'grey' | 'live' | 'garbage' | 'freed';

export interface CollectorStep {
  stage: 'roots' | 'trial' | 'restore' | 'free';
  text: string;
  marks: Record<string, Mark>;
  counts: Record<string, string>;
}

/** One statement's heap: on the engine in force, or on several versions side by side. */
export interface Scene<Place> {
  place: string;
  code: string;
  comparing: boolean;
  heaps: Heap<Place>[];
}

export type ToPage<Place> = { scene: Scene<Place> } | { notice: string };

export type Direction = 'previous' | 'next';

export type FromPage<Place> =
  | { type: 'ready' }
  | { type: 'step'; to: Direction }
  | { type: 'compare'; on: boolean }
  | { type: 'reveal'; location: Place };

/** What VS Code keeps for the panel while the window reloads. */
export interface PanelState {
  comparing: boolean;
}

export const noStatement = 'Put the cursor on a statement to see the heap after it.';

/** The chosen version, then one of each other generation of PHP's memory management. `versions` has all, oldest first. */
export function comparedVersions(chosen: string, versions: string[]): string[] {
  const generationOf = (version: string) => (version === '5.2' ? 0 : version.startsWith('5.') ? 1 : 2);
  const others = [versions.at(-1) ?? chosen, '5.6', '5.2'];
  return [chosen, ...others.filter((other) => generationOf(other) !== generationOf(chosen))];
}

/** The heap on the chosen version. Those of a measured run come before it, and those of other versions after. */
export function chosenHeap<Place>(heaps: Heap<Place>[]): Heap<Place> | undefined {
  return heaps.find(({ series }) => !series);
}
