#pragma once

#include <string_view>

namespace tightfit {

// The style sheet of report.html. A colour is set as --c, which lines, dots, keys and badges then take.
inline constexpr std::string_view kPageStyle = R"css(
:root { color-scheme: light dark; --page: #f6f7f9; --card: #fff; --ink: #1b2230; --dim: #5c6678; --edge: #e1e5eb;
  --accent: #2563eb; --good: #15803d; --warn: #a85407; --bad: #d12c2c }
@media (prefers-color-scheme: dark) {
  :root { --page: #11151c; --card: #1a202a; --ink: #e5e9f0; --dim: #98a3b5; --edge: #2d3644;
    --accent: #60a5fa; --good: #4ade80; --warn: #fbbf24; --bad: #f87171 }
}
.c0, .hit, .cloud { --c: var(--accent) } .c1 { --c: #f08113 } .c2 { --c: #12a577 } .c3 { --c: #e0479e }
.c4 { --c: #9163f2 } .c5 { --c: #0fb0cc } .c6 { --c: #bfa00a } .c7 { --c: #e5484d } .c8 { --c: #7aa814 }
.c9 { --c: #9c7b62 } .plain, .pooled { --c: var(--dim) } .good { --c: var(--good) } .warn { --c: var(--warn) }
.bad, .limit, .miss { --c: var(--bad) }

* { box-sizing: border-box }
body { margin: 0; background: var(--page); color: var(--ink); overflow-wrap: anywhere;
  font: 15px/1.5 system-ui, -apple-system, "Segoe UI", Roboto, "Liberation Sans", sans-serif }
main { max-width: 1140px; margin: 0 auto; padding: 28px clamp(12px, 3vw, 28px) 48px }
h1 { margin: 2px 0 6px; font-size: clamp(20px, 4vw, 27px); line-height: 1.25 }
h2 { margin: 34px 0 10px; font-size: 18px }
h3 { margin: 16px 0 6px; font-size: 14px; color: var(--dim) }
header p { margin: 2px 0; color: var(--dim) }
small, .remark, summary, figcaption span, dd span, dt { color: var(--dim); font-size: 13px }
.remark { margin: 8px 0 }
summary { margin: 12px 0; cursor: pointer }
figure, .sheet, pre, dl { margin: 0; background: var(--card); border: 1px solid var(--edge);
  border-radius: 10px }
pre { padding: 14px 16px; white-space: pre-wrap; user-select: all; font: 13px/1.6 ui-monospace, Menlo, monospace }
.badge { margin-right: 6px; padding: 2px 9px; border-radius: 99px; font-size: 12px; font-weight: 600; color: var(--c);
  white-space: nowrap; background: color-mix(in srgb, var(--c) 14%, transparent) }
.warnings { margin: 0; padding: 0; list-style: none }
.warnings li { margin: 8px 0; padding: 9px 14px; white-space: pre-line; font-size: 14px; border-radius: 6px;
  border-left: 4px solid var(--warn); background: color-mix(in srgb, var(--warn) 10%, var(--card)) }

#metrics th { white-space: normal; overflow-wrap: normal; vertical-align: bottom } #metrics td { vertical-align: baseline }
.chosen { color: var(--accent); font-size: 20px; font-weight: 600 }
.cards { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(100%, 300px), 1fr)); gap: 12px }
.pair { display: flex; flex-wrap: wrap; gap: 12px }
.pair figure { flex: 3 1 380px } .pair dl { flex: 2 1 260px; padding: 6px 18px 16px; align-content: center }
dt { margin-top: 12px } dd { margin: 0 } dd b { margin-right: 10px; font-size: 20px; font-weight: 600 }
dd span { display: block }
figure { min-width: 0; padding: 12px 14px }
figcaption { display: flex; flex-wrap: wrap; justify-content: space-between; align-items: baseline; gap: 0 12px;
  font-size: 14px }
.legend { display: flex; flex-wrap: wrap; gap: 2px 16px; margin: 0 0 10px; font-size: 13px }
.key::before { content: ""; display: inline-block; width: 10px; height: 10px; margin-right: 6px; border-radius: 50%;
  box-sizing: border-box; background: var(--c) }
figcaption .key { margin-left: 10px }
.kept { color: var(--dim) } .kept::before { border: 1.5px solid }

svg { display: block; width: 100%; height: auto; overflow: visible }
svg text { fill: var(--dim); font-size: 11px } svg .level { fill: var(--c) }
.middle { text-anchor: middle } .end { text-anchor: end }
path, circle { fill: none; stroke: var(--c); stroke-width: 1.6; stroke-linecap: round; stroke-linejoin: round }
.grid { stroke: var(--edge); stroke-width: 1 }
.dots { stroke-width: 4.5 } .rule { stroke-width: 1; stroke-dasharray: 4 4 }
.area { fill: var(--c); stroke: none; opacity: .1 }
.cloud { stroke-width: 5 } .shade0 { opacity: .45 } .shade1 { opacity: .65 } .shade2 { opacity: .85 }

.sheet, .scroll { overflow: auto }
table { width: 100%; border-collapse: collapse; font-size: 14px; font-variant-numeric: tabular-nums }
.sheet th, .sheet td { padding: 7px 14px; text-align: left; vertical-align: top }
.sheet th { position: sticky; top: 0; background: var(--card); color: var(--dim); font-size: 13px; white-space: nowrap }
.sheet td { border-top: 1px solid var(--edge) }
.sheet .number { text-align: right; white-space: nowrap } .value, .name { white-space: nowrap }
#by-target th, #by-target td { padding-inline: 8px; font-size: 13px }
.wrong { color: var(--bad) }
.marked { width: 45%; min-width: 200px } mark { color: inherit; background: none; border: 1px solid; border-radius: 4px; padding: 0 3px }
.value div:has(small) { display: flex; justify-content: space-between; align-items: baseline; gap: 12px }
.text { width: 100%; min-width: 280px } .text div + div { margin-top: 4px; border-top: 1px dashed var(--edge) }
.pair .confusion { flex: 1 1 auto } .classes { flex: 1 1 auto; min-width: 0; display: grid }
.classes .sheet { max-height: 440px }
.matrix { width: auto; margin: 12px auto 4px; border-collapse: separate; border-spacing: 3px; font-size: 13px }
.matrix th { padding: 2px 8px; font-weight: 500; overflow-wrap: normal }
.matrix tbody th { text-align: right; white-space: nowrap }
.matrix .corner { width: 90px; color: var(--dim); font-size: 11px; text-align: right; vertical-align: bottom }
.matrix td { width: 90px; min-width: 44px; height: 48px; text-align: center; white-space: nowrap; border-radius: 5px;
  background: color-mix(in srgb, var(--c) calc(8% + var(--share) * 50%), transparent) }
.cards .matrix { margin-top: 36px } .cards .matrix td { height: 84px; font-size: 16px }
.matrix .none { background: var(--page); color: color-mix(in srgb, var(--dim) 45%, transparent) }
.dense { border-spacing: 2px; font-size: 12px } .dense td { width: 30px; min-width: 26px; height: 26px }
.dense thead th { padding: 4px 0; vertical-align: bottom }
.dense thead span { writing-mode: vertical-rl; rotate: 180deg; white-space: nowrap }
@media (max-width: 520px) {
  #memory text { font-size: 15px } .matrix th { padding: 2px 3px; font-size: 11px }
  .sheet th, .sheet td { padding: 6px 9px }
}
)css";

}  // namespace tightfit
