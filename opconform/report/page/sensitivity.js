// The passes that say least: those that the largest error would have slipped through.

function sensitivityView(route) {
  const isPass = where("status", (status) => status === "pass" || status === "xpass");
  const sizeOf = where("sensitivity", (sensitivity) => sensitivity?.size);
  const passes = select({ op: route.op, backend: route.backend, dtype: route.dtype, check: route.check })
    .filter((result) => isPass(result) && sizeOf(result))
    .sort((a, b) => sizeOf(b) - sizeOf(a));
  const { shown, pager } = paged(passes, route, "passing result");
  const rows = shown.map((result) => [
    field("sensitivity", result).text,
    resultLink(result),
    field("backend", result),
    checkName(result),
    field("ratio", result),
    field("method", result),
  ]);
  const skipped = html("a", { href: linkTo({ view: "results", status: "skip", q: "too blunt" }) },
    `${grouped(data.tooBlunt)} check${data.tooBlunt === 1 ? "" : "s"} skipped as too blunt`);
  return [
    html("div", { class: "filters" },
      filterMenu("op", "Operator", choices.op, route),
      filterMenu("backend", "Backend", choices.backend, route),
      filterMenu("dtype", "dtype", choices.dtype, route),
      filterMenu("check", "Check", choices.check, route)),
    html("p", {}, "The bluntest passes come first. Sensitivity is the smallest relative error, common to all elements, that would have failed. ",
      data.tooBlunt > 0 && [skipped, ": zeros would have passed."]),
    pager(),
    rows.length > 0 && table(["sensitivity", "case", "backend", "check", "× allowed", "method"], rows, { numeric: [0, 4], kind: "results" }),
    rows.length > 20 && pager(),
  ];
}
