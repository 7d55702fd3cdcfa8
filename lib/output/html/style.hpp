#pragma once

#include <string_view>

namespace shmtrace::output {

inline constexpr std::string_view kReportStyle = R"css(
:root { color-scheme: light dark; --page: #f5f6f8; --card: #fff; --ink: #1c2430; --faint: #5f6b7a;
  --rule: #e1e5ea; --blue: #2f6fb5; --pale: #5d93cf; --hot: #c8431f;
  --h0: #9dc3e6; --h1: #74a9d8; --h2: #4d8bc6; --h3: #2f6fb0; --h4: #1b5191; --h5: #0c3266 }
@media (prefers-color-scheme: dark) { :root { --page: #12161c; --card: #1b212a; --ink: #e4e8ee;
  --faint: #98a3b2; --rule: #2e3743; --pale: #4a82bf; --hot: #d9603c;
  --h0: #2b5486; --h1: #3670ad; --h2: #4d8fcb; --h3: #79b0df; --h4: #a8cdee; --h5: #dcecfa } }
body { margin: 0 auto; padding: 24px 20px 48px; max-width: 1060px; background: var(--page);
  color: var(--ink); font: 14px/1.5 system-ui, sans-serif; overflow-wrap: anywhere }
h1 { margin: 0; font-size: 26px } h2 { margin: 28px 0 4px; font-size: 19px }
h3 { margin: 0; font-size: 15px } p, ul { margin: 4px 0 } a { color: var(--pale) }
h3 span, .faint, th, summary { color: var(--faint); font-weight: 400 }
nav a { margin-right: 14px } code { font: 12.5px ui-monospace, monospace }
section, .figures div { margin-top: 12px; padding: 14px 18px; background: var(--card);
  border: 1px solid var(--rule); border-radius: 8px; break-inside: avoid }
.figures { display: flex; flex-wrap: wrap; gap: 0 12px; color: var(--faint) }
.figures div { flex: 1 1 120px } .figures b { display: block; font-size: 22px; color: var(--ink) }
.figures .bad b, td .bad { color: var(--hot) }
.note { border-left: 4px solid var(--hot) }
.scroll { overflow-x: auto } summary { cursor: pointer }
table { width: 100%; border-collapse: collapse; font-size: 13px; overflow-wrap: normal }
th, td { padding: 4px 8px; text-align: left; vertical-align: top; border-bottom: 1px solid var(--rule) }
tr:last-child td { border: 0 }
.n { text-align: right; white-space: nowrap; font-variant-numeric: tabular-nums }
.share { display: inline-block; height: 10px; min-width: 1px; border-radius: 2px; background: var(--blue) }
svg { display: block; width: 100%; margin: 8px 0; font-size: 11px } svg text { fill: var(--faint) }
.mid { text-anchor: middle } .end { text-anchor: end } svg .on { fill: #fff; pointer-events: none }
.grid { stroke: var(--rule) } .cells { shape-rendering: crispEdges }
.h0 { fill: var(--h0) } .h1 { fill: var(--h1) } .h2 { fill: var(--h2) }
.h3 { fill: var(--h3) } .h4 { fill: var(--h4) } .h5 { fill: var(--h5) }
.odd { fill: var(--blue) } .even { fill: var(--pale) } .longest { fill: var(--hot) }
.loss { fill: #e0a100; opacity: .35 } .episode { fill: var(--hot); opacity: .14 }
.line { fill: none; stroke-width: 1.5; stroke-linejoin: round; stroke-linecap: round }
.line.main { stroke: var(--blue) } .line.tail { stroke: var(--hot) }
.line.peak { stroke: var(--faint); stroke-width: 1; opacity: .7 }
svg .name { fill: var(--ink); font-weight: 600; font-size: 12px }
tspan.main { fill: var(--blue) } tspan.tail { fill: var(--hot) }
.finding { display: grid; grid-template-columns: 84px minmax(0, 1fr); gap: 0 16px; margin-top: 12px;
  padding-top: 12px; border-top: 1px solid var(--rule) }
.finding > b { font-size: 24px; line-height: 1.1; color: var(--hot) }
.finding > b small { display: block; font-size: 12px; font-weight: 400; color: var(--faint) }
.finding.remark > b { font-size: 17px; color: var(--faint) } .finding a { margin-right: 14px }
.finding h3 + p { color: var(--faint) } section:target { border-color: var(--blue) }
.compared td { border: 0; padding: 2px 8px 2px 0 } .compared td:last-child { width: 55% }
.share.hot { background: var(--hot) } .compared { margin: 8px 0 }
)css";

}  // namespace shmtrace::output
