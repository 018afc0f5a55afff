// The two pictures of one result: where the wrong elements lie, and a random operator's draws.

const caption = (x, y, anchor, text) => svg("text", { x, y, "text-anchor": anchor }, String(text));
const figure = (width, height, label, shapes) =>
  html("figure", {},
    svg("svg", { viewBox: `0 0 ${width} ${height}`, width, role: "img", "aria-label": label }, shapes),
    html("figcaption", {}, label));

function errorMap({ map, shape, wrong }) {
  const length = shape.at(-1) ?? 1;
  const lines = shape.slice(0, -1).reduce((a, b) => a * b, 1);
  const across = Math.min(28, 640 / map.columns);
  const down = Math.min(Math.max(across, map.rows === 1 ? 28 : 0), 28, 200 / map.rows);
  const [left, top, width, height] = [8 + 7 * String(lines - 1).length, 4, across * map.columns, down * map.rows];
  const capacity = (length / map.columns) * (lines / map.rows);
  // Even one wrong element in a large cell has to be seen.
  const cells = map.wrong.map((count, n) => count > 0 &&
    svg("rect", {
      class: "wrong",
      x: left + (n % map.columns) * across,
      y: top + Math.floor(n / map.columns) * down,
      width: across,
      height: down,
      opacity: 0.5 + 0.5 * Math.min(1, count / capacity),
    }, svg("title", {}, `${grouped(count)} wrong`)));
  const rows = shape.length > 2 ? " Down: the other axes, flattened." : shape.length === 2 ? " Down: the first." : "";
  const label = `${grouped(wrong)} of ${grouped(length * lines)} elements are wrong, in shape [${shape.join(", ")}]. Across: the last axis.${rows}`;
  return figure(left + width + 40, top + height + 18, label, [
    svg("rect", { class: "tensor", x: left, y: top, width, height }),
    cells,
    caption(left, top + height + 14, "start", 0),
    length > 1 && caption(left + width, top + height + 14, "end", length - 1),
    lines > 1 && [caption(left - 5, top + 10, "end", 0), caption(left - 5, top + height, "end", lines - 1)],
  ]);
}

function histogram({ edges, observed, expected }) {
  const [left, top, width, height] = [30, 8, 680, 190];
  // Bins may differ in width, so heights are densities. An open-ended bin has none, and is left out.
  const bins = observed
    .map((share, n) => ({ low: edges[n], high: edges[n + 1], share, due: expected[n] ?? 0 }))
    .filter(({ low, high }) => Number.isFinite(low) && Number.isFinite(high) && high > low);
  if (!bins.length) return html("p", { class: "muted" }, "The draws span no range that can be drawn.");
  const [start, end] = [bins[0].low, bins.at(-1).high];
  const peak = Math.max(...bins.map((bin) => Math.max(bin.share, bin.due) / (bin.high - bin.low))) || 1;
  const x = (value) => left + ((value - start) / (end - start)) * width;
  const y = (share, bin) => top + height * (1 - share / (bin.high - bin.low) / peak);
  const percent = (share) => `${Number((100 * share).toPrecision(3))}%`;
  const bars = bins.map((bin) =>
    svg("rect", {
      class: "observed",
      x: x(bin.low),
      y: y(bin.share, bin),
      width: Math.max(x(bin.high) - x(bin.low) - 1, 0.5),
      height: top + height - y(bin.share, bin),
    }, svg("title", {}, `${bin.low} to ${bin.high}: ${percent(bin.share)} of the draws, ${percent(bin.due)} expected`)));
  const steps = bins.map((bin) => `${x(bin.low)},${y(bin.due, bin)} ${x(bin.high)},${y(bin.due, bin)}`);
  const digits = Math.min(15, 3 + Math.max(0, Math.ceil(Math.log10(Math.max(Math.abs(start), Math.abs(end)) / (end - start)))));
  const ticks = [0, 1, 2, 3, 4].map((n) => start + (n / 4) * (end - start));
  return figure(width + 2 * left, top + height + 20, "Bars: the backend's draws. Line: the expected density.", [
    bars,
    svg("polyline", { class: "expected", points: steps.join(" ") }),
    svg("line", { class: "rule", x1: left, x2: left + width, y1: top + height, y2: top + height }),
    ticks.map((value) => caption(x(value), top + height + 15, "middle", Number(value.toPrecision(digits)))),
  ]);
}
