// Turns a laid-out heap into SVG. Each state has a shape or a word as well as a colour.
import type { CollectorStep, HeapEdge, HeapNode } from '../src/heap';
import {
  changedSign,
  edgeText,
  fontOf,
  lineHeight,
  markOf,
  nodeLines,
  ringSign,
  textWidth,
  type Line,
} from './captions';
import { classes, svg } from './dom';
import type { Box, Layout, Point } from './layout';

const arrowLength = 9;

export interface Links<Place> {
  lineOf(place: Place): number;
  reveal(place: Place): void;
}

export function draw<Place>(
  layout: Layout<Place>,
  step: CollectorStep | undefined,
  links: Links<Place>,
): SVGSVGElement {
  const labels = new Map(layout.nodes.map(({ node }) => [node.id, node.label]));
  const edges = layout.edges.map(({ edge, route, label }) => {
    const name = [labels.get(edge.from), edge.label, '→', labels.get(edge.to)].filter(Boolean).join(' ');
    const element = drawEdge(edge, route, label, step);
    const { made } = edge;
    element.prepend(svg('title', {}, made ? `${name}\nMade on line ${links.lineOf(made)}. Click to go there.` : name));
    element.setAttribute('aria-label', name);
    if (made) {
      element.setAttribute('role', 'link');
      element.setAttribute('tabindex', '0');
      element.addEventListener('click', () => links.reveal(made));
      element.addEventListener('keydown', ({ key }) => {
        if (key === 'Enter') {
          links.reveal(made);
        }
      });
    }
    return element;
  });
  return svg(
    'svg',
    { viewBox: `0 0 ${layout.width} ${layout.height}`, role: 'group', 'aria-label': 'Heap' },
    svg(
      'pattern',
      { id: 'hatch', width: 7, height: 7, patternUnits: 'userSpaceOnUse', patternTransform: 'rotate(45)' },
      svg('rect', { class: 'stripe', width: 2, height: 7 }),
    ),
    ...edges,
    ...layout.nodes.map(({ node, box }) => drawNode(node, box, step)),
  );
}

function drawNode(node: HeapNode, { x, y, width, height }: Box, step: CollectorStep | undefined): SVGGElement {
  const mark = markOf(node, step);
  const { inRing: ring, uncertain, selected } = node;
  const changed = node.changed && !step;
  const symbolic = /^n\b/.test(node.refcount ?? '');
  const rx = node.kind === 'variable' ? height / 2 : 5;
  const lines = nodeLines(node, step);
  const top = (height - (lines.length - 1) * lineHeight) / 2;
  return svg(
    'g',
    {
      class: `node ${node.kind} ${mark ?? ''} ${classes({ ring, changed, uncertain, symbolic, selected })}`,
      transform: `translate(${x} ${y})`,
    },
    svg('title', {}, `${node.label} (${node.kind}${uncertain ? ', uncertain' : ''})`),
    selected && svg('rect', { class: 'halo', x: -4, y: -4, width: width + 8, height: height + 8, rx: rx + 4 }),
    svg('rect', { class: 'body', width, height, rx }),
    mark === 'garbage' && svg('rect', { width, height, rx, fill: 'url(#hatch)' }),
    ...lines.map((line, index) => drawLine(line, { x: width / 2, y: top + index * lineHeight })),
    changed && badge('changed', changedSign, { x: 1, y: 1 }),
    ring && badge('ring', ringSign, { x: width - 1, y: 1 }),
    uncertain && badge('uncertain', '?', { x: width - 1, y: height - 1 }),
  );
}

function drawLine({ role, text }: Line, centre: Point): SVGElement {
  const words = drawText(text, role, centre);
  if (role !== 'mark') {
    return words;
  }
  const width = textWidth(text, role) + 14;
  return svg(
    'g',
    {},
    svg('rect', { class: 'tag', x: centre.x - width / 2, y: centre.y - 8, width, height: 16, rx: 8 }),
    words,
  );
}

function drawText(text: string, role: Line['role'] | 'edge', { x, y }: Point): SVGTextElement {
  const element = svg('text', { class: `${role}-text`, x, y }, text);
  element.style.font = fontOf(role);
  return element;
}

function badge(meaning: string, sign: string, { x, y }: Point): SVGGElement {
  return svg('g', { class: `badge ${meaning}` }, svg('circle', { cx: x, cy: y, r: 8 }), svg('text', { x, y }, sign));
}

function drawEdge(
  edge: HeapEdge,
  route: Point[],
  label: Box | undefined,
  step: CollectorStep | undefined,
): SVGGElement {
  const { inRing: ring, uncertain } = edge;
  const changed = edge.changed && !step;
  const freed = step?.marks[edge.from] === 'freed';
  const text = edgeText({ ...edge, changed });
  const tip = route.at(-1) as Point;
  const before = route.at(-2) as Point;
  const angle = (Math.atan2(tip.y - before.y, tip.x - before.x) * 180) / Math.PI;
  // The line stops inside the arrowhead, so that a thick one does not blunt it.
  const d = roundedPath([...route.slice(0, -1), towards(tip, before, arrowLength - 2)]);
  return svg(
    'g',
    { class: `edge ${classes({ ring, changed, uncertain, freed })}` },
    svg('path', { class: 'reach', d }),
    svg('path', { class: 'line', d }),
    svg('path', {
      class: 'arrow',
      d: `M0 0l${-arrowLength} -5v10z`,
      transform: `translate(${tip.x} ${tip.y}) rotate(${angle})`,
    }),
    ...(label && text
      ? [
          svg('rect', { class: 'plate', x: label.x, y: label.y, width: label.width, height: label.height, rx: 3 }),
          drawText(text, 'edge', { x: label.x + label.width / 2, y: label.y + label.height / 2 }),
        ]
      : []),
  );
}

function roundedPath(points: Point[]): string {
  const at = ({ x, y }: Point) => `${x} ${y}`;
  return points
    .map((point, index) => {
      const [previous, next] = [points[index - 1], points[index + 1]];
      if (!previous || !next) {
        return `${previous ? 'L' : 'M'}${at(point)}`;
      }
      return `L${at(towards(point, previous, 8))}Q${at(point)} ${at(towards(point, next, 8))}`;
    })
    .join('');
}

/** The point at a distance from `from` on the way to `to`, but no further than half way. */
function towards(from: Point, to: Point, distance: number): Point {
  const share = Math.min(0.5, distance / Math.hypot(to.x - from.x, to.y - from.y));
  return { x: from.x + (to.x - from.x) * share, y: from.y + (to.y - from.y) * share };
}
