// An upload's first rows, under a choice of what each column holds.

import { select } from "../common/controls.js";
import { el } from "../common/dom.js";
import { isolated, scrolling } from "../common/widgets.js";

const ROLES = [
  ["url", "Link"],
  ["text", "Text"],
  ["html", "HTML"],
  ["id", "Id"],
];
const LABEL_ROLES = [
  ["category", "Category"],
  ["tier", "Level of a category"],
];

/** The `columns` of a request that give every column the role that it has here. */
export function chosenColumns(columns) {
  const having = (role) => columns.filter((each) => each.role === role).map(({ choice }) => choice);
  const [tiers, chosen] = [having("tier"), {}];
  for (const role of ["url", "text", "html", "id", "category"])
    chosen[role] = having(role)[0] ?? "";
  return tiers.length ? { ...chosen, tiers, category: null } : { ...chosen, tiers };
}

/** Only levels can be in several columns, and then no column is the category. */
function withRole(columns, changed, role) {
  const rivals = { tier: ["category"], category: ["category", "tier"] }[role] ?? [role];
  const roleOf = (each) =>
    each === changed ? role : rivals.includes(each.role) ? null : each.role;
  return columns.map((each) => ({ ...each, role: roleOf(each) }));
}

/** `onChange` gets the columns with their new roles. */
export function rowsTable({ columns, rows }, withLabels, onChange) {
  const roles = [["", withLabels ? "Not used" : "Only copied"], ...ROLES];
  if (withLabels) roles.push(...LABEL_ROLES);
  const isUsed = (column) => roles.some(([role]) => role === column.role);
  const nameOf = (column) => column.name || `${columns.indexOf(column) + 1}`;
  const chooser = (column) =>
    select(roles, column.role ?? "", {
      "aria-label": `Column ${nameOf(column)}`,
      onchange: ({ target }) => onChange(withRole(columns, column, target.value || null)),
    });
  const heading = (column) =>
    el(
      isUsed(column) ? "th.used" : "th",
      { scope: "col" },
      el("span.cell", {}, isolated(nameOf(column))),
      column.choice !== null && chooser(column),
    );
  const remarks = rows.some(({ problem, category }) => problem || (withLabels && category));
  const remark = ({ problem, category }) =>
    problem ? el("span.cell.bad", { title: problem }, problem) : el("span.cell", {}, category);
  const cell = (text, at) =>
    el(isUsed(columns[at]) ? "td.used" : "td", {}, el("span.cell", {}, isolated(text)));
  const row = (each) =>
    el("tr", {}, each.cells.map(cell), remarks && el("td.remark", {}, remark(each)));
  const head = el("tr", {}, columns.map(heading), remarks && el("th.remark", {}, "Understood as"));
  const listing = el("table.table.rows", {}, el("thead", {}, head), el("tbody", {}, rows.map(row)));
  return scrolling("div.scroller", "First rows", listing);
}
