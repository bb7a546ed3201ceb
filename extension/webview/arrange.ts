// Chooses how the drawings of several versions share the panel.
import type { ELK } from 'elkjs/lib/elk-api';
import type { Heap } from '../src/heap';
import { fit, layOut, type Layout, type Size } from './layout';

export interface Arrangement<Place> {
  figures: { heap: Heap<Place>; layout: Layout<Place> }[];
  stacked: boolean;
}

/** Below this scale text is hard to read. */
const legibleScale = 0.7;

/** Tries columns, then rows that are all in sight, then rows that each take the room. The first legible one wins. */
export async function arrange<Place>(elk: ELK, heaps: Heap<Place>[], room: Size): Promise<Arrangement<Place>> {
  const layOutAll = (each: Size) =>
    Promise.all(heaps.map(async (heap) => ({ heap, layout: await layOut(elk, heap, each) })));
  const legible = (figures: Arrangement<Place>['figures'], each: Size) =>
    figures.every(({ layout }) => fit(layout, each) >= legibleScale);

  const column = { ...room, width: room.width / heaps.length };
  const columns = await layOutAll(column);
  if (heaps.length === 1 || legible(columns, column)) {
    return { figures: columns, stacked: false };
  }
  const rows = await layOutAll({ ...room, height: room.height / heaps.length });
  return { figures: legible(rows, room) ? rows : await layOutAll(room), stacked: true };
}
