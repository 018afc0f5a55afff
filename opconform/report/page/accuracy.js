// Each backend's error over allowance, for each operator, on a log scale.

const MARKERS = [
  "M-4.5 0a4.5 4.5 0 1 0 9 0a4.5 4.5 0 1 0-9 0",
  "M-4-4h8v8h-8z",
  "M0-5l5 9h-10z",
  "M0-5.5l5.5 5.5l-5.5 5.5l-5.5-5.5z",
  "M0 5l5-9h-10z",
  "M-1.5-5h3v3.5h3.5v3h-3.5v3.5h-3v-3.5h-3.5v-3h3.5z",
];
const CHART = { width: 1040, exact: 260, left: 330, right: 1000, lowest: -4, highest: 2, lane: 11 };

function accuracyX(ratio) {
  if (ratio === 0) return CHART.exact;
  const exponent = Math.min(Math.max(Math.log10(ratio), CHART.lowest), CHART.highest);
  return CHART.left + ((exponent - CHART.lowest) / (CHART.highest - CHART.lowest)) * (CHART.right - CHART.left);
}

const seriesClass = (n) => `series series-${n % MARKERS.length}`;
const marker = (n, x, y) => svg("path", { d: MARKERS[n % MARKERS.length], transform: `translate(${x} ${y})` });

function accuracyLane(results, ratioOf, n, y) {
  const ranked = results.toSorted((a, b) => ratioOf(a) - ratioOf(b) || 0);
  const [median, worst] = [ranked[(ranked.length - 1) >> 1], ranked.at(-1)];
  const label = `${field("op", worst)} on ${field("backend", worst)}: worst ${field("ratio", worst)}, median ${field("ratio", median)} × allowed, of ${grouped(ranked.length)}`;
  return svg("a", { class: seriesClass(n), href: linkToResult(worst), "aria-label": label },
    svg("title", {}, label),
    svg("line", { x1: accuracyX(ratioOf(median)), x2: accuracyX(ratioOf(worst)), y1: y, y2: y }),
    marker(n, accuracyX(ratioOf(worst)), y));
}

function accuracyView(route) {
  const ratioOf = where("ratio", (text) => (text === "inf" ? Infinity : parseFloat(text)));
  const measured = select({ dtype: route.dtype, check: route.check, status: route.status }).filter((r) => ratioOf(r) >= 0);
  const byOperator = Map.groupBy(measured, (result) => field("op", result));
  const worst = new Map([...byOperator].map(([op, results]) => [op, results.reduce((most, r) => Math.max(most, ratioOf(r)), 0)]));
  const ops = choices.op.filter((op) => worst.has(op)).sort((a, b) => worst.get(b) - worst.get(a) || 0);
  const pitch = CHART.lane * choices.backend.length + 12;
  const height = pitch * ops.length;
  const rows = ops.map((op, row) => {
    const byBackend = Map.groupBy(byOperator.get(op), (result) => field("backend", result));
    const lanes = choices.backend.map((backend, n) =>
      byBackend.has(backend) && accuracyLane(byBackend.get(backend), ratioOf, n, row * pitch + 6 + (n + 0.5) * CHART.lane));
    return [
      svg("line", { class: "rule", x1: 0, x2: CHART.width, y1: row * pitch, y2: row * pitch }),
      svg("text", { class: "op", x: 14, y: (row + 0.5) * pitch + 4 }, op),
      lanes,
    ];
  });
  const ticks = [[0, "exact"], [1e-4, "≤ 0.0001"], [1e-3, "0.001"], [0.01, "0.01"], [0.1, "0.1"], [1, "1: the allowance"], [10, "10"], [100, "≥ 100"]];
  const rule = (ratio) => svg("line", { class: ratio === 1 ? "limit" : "rule", x1: accuracyX(ratio), x2: accuracyX(ratio), y1: 0, y2: height });
  const canvas = (attributes, tall, ...shapes) => svg("svg", { ...attributes, viewBox: `0 0 ${CHART.width} ${tall}`, width: CHART.width }, shapes);
  const legend = choices.backend.map((backend, n) =>
    html("li", {}, svg("svg", { class: seriesClass(n), width: 12, height: 12, viewBox: "0 0 12 12" }, marker(n, 6, 6)), backend));
  return [
    html("div", { class: "filters" },
      filterMenu("dtype", "dtype", choices.dtype, route),
      filterMenu("check", "Check", choices.check, route),
      filterMenu("status", "Status", choices.status, route)),
    html("ul", { class: "legend" }, legend, html("li", {}, "Error over allowance. A marker is the worst result, and its line starts at the median. Left is better.")),
    !ops.length ? html("p", {}, "No such result has a measured error.") : html("div", { class: "accuracy" },
      canvas({ class: "axis" }, 28, ticks.map(([ratio, text]) => caption(accuracyX(ratio), 19, "middle", text))),
      canvas({ role: "group", "aria-label": "Error over allowance by operator and backend" }, height,
        svg("rect", { class: "beyond", x: accuracyX(1), width: CHART.width - accuracyX(1), height }),
        ticks.map(([ratio]) => rule(ratio)),
        rows)),
  ];
}
