// Failures grouped by likely cause.

function findingCard(number) {
  const { title, failing, passing, elsewhere, conditions, patterns, example } = data.findings[number - 1];
  const members = html("a", { href: linkTo({ view: "results", finding: number }) }, `${grouped(failing)} failing`);
  return html("article", { class: "finding" },
    html("h2", {}, `${number}. ${title}`),
    facts({
      results: [members, `, ${grouped(passing)} passing`, elsewhere && `; the same cases ${elsewhere}`],
      cases: tags(conditions),
      pattern: tags(patterns),
      example: [resultLink(example), "\n", field("message", example)],
    }),
    commandBox(rerunCommand(example)));
}

function findingsView(route) {
  if (!data.findings.length) return html("p", {}, "No result is a failure.");
  const { shown, pager } = paged(data.findings.map((_, n) => n + 1), route, "finding");
  return [shown.map(findingCard), pager()];
}
