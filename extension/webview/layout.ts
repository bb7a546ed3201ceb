import type { ELK, ElkExtendedEdge, ElkNode } from 'elkjs/lib/elk-api';
import type { Heap, HeapEdge, HeapNode } from '../src/heap';
import { edgeText, lineHeight, nodeLines, smallestFont, textWidth } from './captions';

export interface Point {
  x: number;
  y: number;
}

export interface Size {
  width: number;
  height: number;
}

export type Box = Point & Size;

export interface Layout<Place> extends Size {
  nodes: { node: HeapNode; box: Box }[];
  edges: { edge: HeapEdge<Place>; route: Point[]; label: Box | undefined }[];
}

/** A drawing scrolls rather than shrink further. Its smallest text is then just over 10 pixels. */
export const legibleScale = 10.2 / smallestFont;

/** Lays a heap out from the top down, or from the left where clearly more of it is then in sight. */
export async function layOut<Place>(elk: ELK, heap: Heap<Place>, room: Size): Promise<Layout<Place>> {
  const down = await layOutTowards(elk, 'DOWN', heap, room);
  if (fit(down, room) >= legibleScale) {
    return down;
  }
  const right = await layOutTowards(elk, 'RIGHT', heap, room);
  return fit(right, room) >= legibleScale || inSight(right, room) > inSight(down, room) * 1.15 ? right : down;
}

/** The share of a drawing that needs no scrolling. */
function inSight({ width, height }: Size, room: Size): number {
  return Math.min(1, room.width / legibleScale / width) * Math.min(1, room.height / legibleScale / height);
}

/** The scale at which a drawing fills the room. */
export function fit(drawing: Size, room: Size): number {
  return Math.min(room.width / drawing.width, room.height / drawing.height);
}

async function layOutTowards<Place>(
  elk: ELK,
  direction: 'DOWN' | 'RIGHT',
  heap: Heap<Place>,
  room: Size,
): Promise<Layout<Place>> {
  const graph: ElkNode = await elk.layout({
    id: 'heap',
    layoutOptions: {
      'elk.algorithm': 'layered',
      'elk.direction': direction,
      'elk.aspectRatio': String(room.width / room.height),
      'elk.padding': '[top=14,left=14,bottom=14,right=14]',
      'elk.spacing.nodeNode': '26',
      'elk.spacing.edgeEdge': '14',
      'elk.spacing.edgeNode': '16',
      'elk.spacing.nodeSelfLoop': '24',
      'elk.spacing.componentComponent': '30',
      'elk.layered.spacing.nodeNodeBetweenLayers': '20',
      'elk.layered.spacing.edgeNodeBetweenLayers': '18',
      // Depth first from the variables, so that the edge drawn backwards is the one that closes a ring.
      'elk.layered.cycleBreaking.strategy': 'DEPTH_FIRST',
      'elk.layered.considerModelOrder.strategy': 'NODES_AND_EDGES',
      'elk.layered.considerModelOrder.components': 'MODEL_ORDER',
    },
    children: heap.nodes.map((node) => ({ id: `node ${node.id}`, ...nodeSize(node, heap) })),
    edges: heap.edges.map(elkEdge),
  });
  const boxes = new Map(graph.children?.map((child) => [child.id, child as Box]));
  const routes = new Map(graph.edges?.map((edge) => [edge.id, edge]));
  return {
    width: graph.width ?? 0,
    height: graph.height ?? 0,
    nodes: heap.nodes.map((node) => ({ node, box: boxes.get(`node ${node.id}`) as Box })),
    edges: heap.edges.map((edge, index) => {
      const { sections = [], labels = [] } = routes.get(`edge ${index}`) ?? {};
      const route = sections.flatMap((part) => [part.startPoint, ...(part.bendPoints ?? []), part.endPoint]);
      return { edge, route, label: labels[0] as Box | undefined };
    }),
  };
}

function elkEdge(edge: HeapEdge, index: number): ElkExtendedEdge {
  const text = edgeText(edge);
  const label = {
    text,
    width: textWidth(text, 'edge') + 8,
    height: lineHeight,
    layoutOptions: { 'elk.edgeLabels.inline': String(edge.from !== edge.to) },
  };
  return {
    id: `edge ${index}`,
    sources: [`node ${edge.from}`],
    targets: [`node ${edge.to}`],
    labels: text ? [label] : [],
    layoutOptions: { 'elk.layered.priority.straightness': edge.inRing ? '10' : '0' },
  };
}

/** Room for a node's text at every step of the collector, so that nothing moves between steps. */
function nodeSize(node: HeapNode, heap: Heap): Size {
  const states = [undefined, ...heap.collector].map((step) => nodeLines(node, step));
  return {
    width: Math.max(20, ...states.flat().map(({ text, role }) => textWidth(text, role))) + 28,
    height: Math.max(1, ...states.map((lines) => lines.length)) * lineHeight + 12,
  };
}
