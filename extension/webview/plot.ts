// A small plot of a measured holder's size against jobs.
import type { SizeAfter } from '../src/heap';
import { svg } from './dom';

const [width, height] = [340, 112];
const [left, right, top, bottom] = [52, width - 4, 8, height - 20];

/** Both axes start at zero, so that the slope is the rate. */
export function plot(series: SizeAfter[]): SVGSVGElement {
  const largest = series.reduce((a, b) => (b.bytes > a.bytes ? b : a));
  const jobs = Math.max(...series.map((point) => point.jobs));
  const x = (point: SizeAfter) => left + ((right - left) * point.jobs) / Math.max(1, jobs);
  const y = (point: SizeAfter) => bottom - ((bottom - top) * point.bytes) / Math.max(1, largest.bytes);
  const span = `${jobs.toLocaleString('en')} jobs`;
  return svg(
    'svg',
    { class: 'plot', viewBox: `0 0 ${width} ${height}`, role: 'img', 'aria-label': `Up to ${largest.size} in ${span}` },
    svg('path', { class: 'axes', d: `M${left} ${top}V${bottom}H${right}` }),
    svg('polyline', { points: series.map((point) => `${x(point)},${y(point)}`).join(' ') }),
    svg('text', { class: 'end', x: left - 6, y: top }, largest.size),
    svg('text', { class: 'end', x: left - 6, y: bottom }, '0'),
    svg('text', { class: 'end', x: right, y: bottom + 11 }, span),
  );
}
