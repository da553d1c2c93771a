export const STYLE = `
:root {
  --page: #f6f7f9; --card: #fff; --line: #dde1e6; --edge: #858e99; --text: #1c232b; --muted: #59636e; --link: #135f9e;
  --bad: #b4232c; --bad-wash: #fdeeee; --warn: #855400; --warn-wash: #fdf3dc; --good: #1b6e3c; --good-wash: #e6f5eb;
  --plain-wash: #eceff3; --mono: ui-monospace, SFMono-Regular, Menlo, Consolas, "DejaVu Sans Mono", monospace;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #101418; --card: #181d23; --line: #2d353e; --edge: #6b7683; --text: #e1e6eb; --muted: #9aa5b1; --link: #78b7f0;
    --bad: #ff9191; --bad-wash: #3a1e21; --warn: #e9bb5c; --warn-wash: #352b14; --good: #74d197; --good-wash: #17301f;
    --plain-wash: #252c34;
  }
}
* { box-sizing: border-box; }
body {
  margin: 0; background: var(--page); color: var(--text); overflow-wrap: anywhere;
  font: 14px/1.45 system-ui, -apple-system, "Segoe UI", Roboto, "Liberation Sans", sans-serif;
}
a { color: var(--link); text-decoration: none; }
a:hover, p a { text-decoration: underline; }
:focus-visible { outline: 2px solid var(--link); outline-offset: 2px; }
main:focus-visible { outline: none; }
code, pre { font: 12.5px/1.45 var(--mono); }
code { display: inline-block; }
pre { margin: 8px 0; padding: 8px 10px; border-radius: 4px; background: var(--plain-wash); white-space: pre-wrap; }
h1 { margin: 20px 0 12px; font-size: 20px; line-height: 1.3; }
h2 { margin: 24px 0 8px; font-size: 15px; }
h3 { margin: 0 0 6px; font-size: 14px; }
p { margin: 6px 0; }
ul { margin: 0; padding: 0; list-style: none; }
li + li { margin-top: 4px; }
small { display: block; color: var(--muted); font-size: 12px; }
time { white-space: nowrap; }
.muted { color: var(--muted); font-weight: 400; }
.skip { position: absolute; top: -60px; left: 8px; padding: 8px; background: var(--card); }
.skip:focus { top: 4px; }

header { background: var(--card); border-bottom: 1px solid var(--line); }
.bar, main, footer { max-width: 1200px; margin: 0 auto; padding: 0 20px; }
.bar { display: flex; flex-wrap: wrap; align-items: center; column-gap: 24px; }
.bar form { margin-left: auto; }
.bar button { margin-left: 6px; padding: 3px 10px; }
.brand { display: flex; align-items: center; gap: 8px; height: 46px; color: var(--text); font-weight: 700; }
.bar nav { display: flex; column-gap: 4px; white-space: nowrap; }
.bar nav a { flex: none; min-width: 44px; padding: 13px 8px 11px; border-bottom: 2px solid transparent; color: var(--muted); }
.bar nav a[aria-current] { border-color: var(--link); color: var(--text); }
footer { padding-block: 24px; color: var(--muted); font-size: 12px; }

.card, table { background: var(--card); border: 1px solid var(--line); border-radius: 6px; }
.card { margin: 8px 0; padding: 12px 14px; }
.card > h2 { margin-top: 4px; }
.card.bad { border-left: 3px solid var(--bad); }
.card.warn { border-left: 3px solid var(--warn); }
.card.good { border-left: 3px solid var(--good); }
.card h3 { display: flex; flex-wrap: wrap; align-items: baseline; gap: 2px 8px; }
.card h3 .muted { margin-left: auto; font-size: 12px; }
.badge {
  display: inline-block; padding: 1px 7px; border-radius: 4px; background: var(--plain-wash); color: var(--muted);
  font-size: 12px; font-weight: 600; white-space: nowrap;
}
.badge.bad { background: var(--bad-wash); color: var(--bad); }
.badge.warn { background: var(--warn-wash); color: var(--warn); }
.badge.good { background: var(--good-wash); color: var(--good); }
.facts { display: grid; grid-template-columns: repeat(auto-fill, minmax(200px, 1fr)); gap: 12px 24px; }
.card > .facts { margin: 8px 0; grid-template-columns: repeat(auto-fit, minmax(220px, 1fr)); }
.card > .name { display: flex; flex-wrap: wrap; align-items: baseline; gap: 0 8px; margin: 0 0 8px; font-size: 14px; }
.versions { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(260px, 100%), 1fr)); gap: 12px 20px; }
.versions > li { margin: 0; padding-left: 10px; border-left: 3px solid var(--line); }
.versions > .good { border-color: var(--good); }
.versions > .warn { border-color: var(--warn); }
.versions ul { margin-top: 4px; }
dt, th { color: var(--muted); font-size: 12px; font-weight: 600; }
dd { margin: 0; }

table { width: 100%; border-spacing: 0; }
th, td { padding: 7px 12px; text-align: left; vertical-align: baseline; }
th { white-space: nowrap; }
td { min-width: 110px; border-top: 1px solid var(--line); }
.paging { display: flex; gap: 20px; margin-top: 10px; }

.filters { display: flex; flex-wrap: wrap; align-items: end; gap: 8px; margin-bottom: 12px; }
.filters label { flex: 1 1 110px; min-width: 0; max-width: 320px; }
.filters label:has([type="date"]) { flex-basis: 140px; }
.filters a { padding: 6px; }
label { display: block; color: var(--muted); font-size: 12px; font-weight: 600; }
input, select, textarea, button {
  padding: 5px 8px; border: 1px solid var(--edge); border-radius: 4px; background: var(--card); color: var(--text);
  font: inherit; font-size: 14px; font-weight: 400;
}
input, select { display: block; width: 100%; height: 32px; margin-top: 2px; }
textarea { display: block; width: 100%; margin-top: 2px; resize: vertical; }
input[type="checkbox"], input[type="radio"] { display: inline-block; width: auto; height: auto; margin: 0; }
label:has([type="checkbox"], [type="radio"]) { display: flex; align-items: center; gap: 8px; }
summary { width: fit-content; padding-block: 4px; color: var(--link); cursor: pointer; }
details > form { display: flex; flex-wrap: wrap; align-items: end; gap: 8px; margin: 4px 0 8px; }
details > form > label { flex: 1 1 160px; min-width: 0; }
details > form > p { flex-basis: 100%; margin: 0; }
.actions { display: flex; flex-wrap: wrap; column-gap: 20px; }
.actions > [open] { flex-basis: 100%; }
button { min-height: 32px; padding-inline: 14px; cursor: pointer; }
button.primary { border-color: var(--link); background: var(--link); color: var(--card); font-weight: 600; }
.sign-in { max-width: 460px; margin: 10vh auto 0; padding: 4px 24px 18px; }
.sign-in button { width: 100%; margin: 12px 0; }
.sign-in a.provider {
  display: block; padding: 12px 14px; border-radius: 4px; background: var(--link); color: var(--card);
  font-weight: 600; text-align: center;
}
.or { display: flex; align-items: center; gap: 12px; margin: 14px 0 10px; }
.or::before, .or::after { content: ""; flex: 1; border-top: 1px solid var(--line); }
.problem { margin-bottom: 12px; padding: 8px 10px; border-radius: 4px; background: var(--bad-wash); color: var(--bad); }

/* The tabs get a row of their own, which scrolls. A shadow shows on each side that has more. */
@media (max-width: 1100px) {
  .bar nav {
    order: 1; flex: 1 0 100%; min-width: 0; overflow-x: auto; scrollbar-width: none; scroll-padding-inline: 120px;
    background:
      linear-gradient(to right, var(--card) 50%, transparent) left / 48px 100% no-repeat local,
      linear-gradient(to left, var(--card) 50%, transparent) right / 48px 100% no-repeat local,
      linear-gradient(to right, var(--edge), transparent) left / 14px 100% no-repeat,
      linear-gradient(to left, var(--edge), transparent) right / 14px 100% no-repeat;
  }
  .bar nav a { outline-offset: -2px; }
  .bar nav a[aria-current] { scroll-initial-target: nearest; }
}

/* Targets for a finger are 44px. */
@media (max-width: 800px), (pointer: coarse) {
  input, select, textarea, button, label:has([type="checkbox"], [type="radio"]) { min-height: 44px; }
  input[type="checkbox"], input[type="radio"] { width: 24px; min-height: 24px; }
  main a:not(svg a), summary, .skip, .filters a { min-width: 44px; padding-block: calc(22.5px - 0.5lh); }
  main a:not(svg a) { display: inline-block; }
  main a + small { margin-top: -10px; }
  .plot .target { transform: scale(2.05); }
  .brand { height: 52px; }
  /* A finger gets no tooltip. */
  time[title] { white-space: normal; }
  time[title]::after { content: " (" attr(title) ")"; color: var(--muted); font-size: 12px; }
  time + time[title]::after, time + small time[title]::after { content: none; }
  dd code[data-rest]::after { content: attr(data-rest); color: var(--muted); }
}

@media (max-width: 800px) {
  .bar, main, footer { padding-inline: 12px; }
  .bar nav { margin-inline: -12px; padding-inline: 4px; }
  h1 { font-size: 17px; }
  .card h3 .muted { width: 100%; }
  input, select, textarea { font-size: 16px; }
  dl.card.facts { grid-template-columns: 1fr 1fr; column-gap: 12px; }
  table, tbody, tr { display: block; }
  thead { position: absolute; width: 1px; height: 1px; overflow: hidden; clip-path: inset(50%); }
  tr { padding: 8px 12px; }
  tbody tr + tr { border-top: 1px solid var(--line); }
  td { display: grid; grid-template-columns: 76px minmax(0, 1fr); align-items: baseline; padding: 2px 0; border: 0; }
  td::before { content: attr(data-label); color: var(--muted); font-size: 12px; }
  td:has(> div:empty) { display: none; }
}
`;
