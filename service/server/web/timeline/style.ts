export const TIMELINE_STYLE = `
.writer-0 { fill: #2a7fc9; } .writer-1 { fill: #c9780a; } .writer-2 { fill: #179672; }
.writer-3 { fill: #a566d4; } .writer-4 { fill: #d1609b; } .writer-5 { fill: var(--muted); }
.legend { display: flex; flex-wrap: wrap; gap: 2px 16px; margin-bottom: 8px; font-size: 12.5px; }
.legend li { display: flex; align-items: center; gap: 3px; margin: 0; }
.legend svg, .tags { flex: none; }
.axes { display: flex; }
.plot { flex: 1; width: 0; }
.timeline svg { overflow: visible; }
.timeline text { fill: var(--muted); font-size: 11.5px; }
.tags text { fill: var(--text); font: 12px var(--mono); text-anchor: end; }
.row-labels { pointer-events: none; }
.row-labels text { fill: var(--text); font: 11px var(--mono); stroke: var(--card); stroke-width: 3; paint-order: stroke; }
.timeline .count { fill: var(--bad); font-weight: 600; stroke: var(--card); stroke-width: 4; paint-order: stroke; }
.timeline figcaption { margin-top: 6px; }
.grid { stroke: var(--line); shape-rendering: crispEdges; }
.step { stroke: var(--edge); stroke-width: 2; }
.step.down { stroke: var(--warn); stroke-dasharray: 4 3; }
.gone { stroke: var(--edge); stroke-width: 2; stroke-dasharray: 1 6; stroke-linecap: round; }
.placement { fill: none; stroke: var(--text); stroke-width: 2; }
.mark { stroke: var(--card); stroke-width: 2; paint-order: stroke; }
.crowded .mark { transform: scale(0.65); stroke-width: 0; }
.crowded .step:not(.down) { stroke-width: 1; }
.ring { fill: var(--card); stroke: var(--text); stroke-width: 1.25; }
.cross { stroke: var(--bad); stroke-width: 2.5; stroke-linecap: round; }
.target { fill: transparent; }
a:hover .target, a:focus .target { fill: var(--bad-wash); stroke: var(--bad); }
.narrow { display: none; }
@media (max-width: 800px) {
  .wide { display: none; }
  .narrow { display: block; }
  .crowded .mark { transform: scale(0.45); }
}
`;
