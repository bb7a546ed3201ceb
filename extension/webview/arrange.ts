// Chooses how the drawings of several versions share the panel.
import type { ELK } from 'elkjs/lib/elk-api';
import type { Heap } from '../src/heap';
import { fit, layOut, legibleScale, type Layout, type Size } from './layout';

export interface Arrangement<Place> {
  figures: { heap: Heap<Place>; layout: Layout<Place> }[];
  stacked: boolean;
}

/** In pixels. A caption needs this much, and so does the plot of a measured holder. */
const [narrowestCaption, narrowestPlot] = [200, 320];

/** Tries columns, then rows that are all in sight, then rows that each take the room. The first legible one wins. */
export async function arrange<Place>(elk: ELK, heaps: Heap<Place>[], room: Size): Promise<Arrangement<Place>> {
  const layOutAll = (each: Size) =>
    Promise.all(heaps.map(async (heap) => ({ heap, layout: await layOut(elk, heap, each) })));
  const legible = (figures: Arrangement<Place>['figures'], each: Size) =>
    figures.every(({ layout }) => fit(layout, each) >= legibleScale);

  const column = { ...room, width: room.width / heaps.length };
  const narrowestColumn = heaps.some(({ series }) => series) ? narrowestPlot : narrowestCaption;
  const columns = await layOutAll(column);
  if (heaps.length === 1 || (column.width >= narrowestColumn && legible(columns, column))) {
    return { figures: columns, stacked: false };
  }
  const rows = await layOutAll({ ...room, height: room.height / heaps.length });
  return { figures: legible(rows, room) ? rows : await layOutAll(room), stacked: true };
}
