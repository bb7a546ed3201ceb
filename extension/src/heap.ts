// The answer to zvalens/heap (see docs/protocol.md), and what the panel and its page say to each other.
import type { Location } from 'vscode-languageclient';

export interface Heap {
  engine: string;
  remark?: string;
  statement: Location;
  previous?: Location;
  next?: Location;
  nodes: HeapNode[];
  edges: HeapEdge[];
  collector: CollectorStep[];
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

export interface HeapEdge {
  from: string;
  to: string;
  label?: string;
  made?: Location;
  inRing?: boolean;
  changed?: boolean;
  uncertain?: boolean;
}

export interface CollectorStep {
  stage: 'roots' | 'trial' | 'restore' | 'free';
  text: string;
  marks: Record<string, 'root' | 'grey' | 'live' | 'garbage' | 'freed'>;
  counts: Record<string, string>;
}

/** One statement's heap: on the engine in force, or on several versions side by side. */
export interface Scene {
  place: string;
  code: string;
  comparing: boolean;
  heaps: Heap[];
}

export type ToPage = { scene: Scene } | { notice: string };

export type FromPage =
  | { type: 'ready' }
  | { type: 'step'; to: 'previous' | 'next' }
  | { type: 'compare'; on: boolean }
  | { type: 'reveal'; location: Location };
