// All of the page's state is in the address after "#", so that any view or result can be linked to.

const currentRoute = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
const linkTo = (route) => `#${new URLSearchParams(Object.entries(route).filter(([, value]) => value))}`;
const linkToResult = (result) => linkTo({ ...currentRoute(), result: keyOf(result) });

function filterMenu(name, label, values, route) {
  const change = (event) => (location.hash = linkTo({ ...currentRoute(), page: "", [name]: event.target.value }));
  const offered = [...new Set(["", ...values, route[name] ?? ""])];
  const options = offered.map((value) => html("option", { value, selected: value === route[name] }, value || "all"));
  return html("label", {}, label, html("select", { id: `filter-${name}`, change }, options));
}
