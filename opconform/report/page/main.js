// Shows what the address asks for, and wires the search box and the theme button.

const VIEWS = { matrix: matrixView, findings: findingsView, results: resultsView, accuracy: accuracyView, sensitivity: sensitivityView, run: () => [] };
const holder = document.getElementById("view");
const search = document.getElementById("search");
let shownView;

function showView(route) {
  const name = Object.hasOwn(VIEWS, route.view) ? route.view : "matrix";
  const focused = holder.contains(document.activeElement) && document.activeElement;
  holder.replaceChildren();
  fill(holder, {}, [VIEWS[name](route)]);
  document.getElementById("run").hidden = name !== "run";
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.dataset.view === name ? "page" : null;
  if (document.activeElement !== search) search.value = route.q ?? "";
  // The keyboard must not be sent back to the top of the page.
  if (focused) (document.getElementById(focused.id) ?? holder).focus({ preventScroll: true });
  if (scrollY > holder.offsetTop) scrollTo(0, 0);
}

function show() {
  const route = currentRoute();
  const view = linkTo({ ...route, result: "" });
  if (view !== shownView) showView(route);
  shownView = view;
  showResult(route.result);
}

search.addEventListener("input", () => {
  const route = currentRoute();
  if (route.view === "results") location.replace(linkTo({ ...route, page: "", q: search.value }));
  else location.hash = linkTo({ view: "results", q: search.value });
});
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target === search || panel.open) return;
  event.preventDefault();
  search.focus();
});
document.getElementById("theme").addEventListener("click", () => {
  const { dataset } = document.documentElement;
  const dark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = dark ? "light" : "dark";
});
addEventListener("hashchange", show);
show();
document.body.dataset.ready = "true";
