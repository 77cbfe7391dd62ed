// An upload's first rows, under a choice of what each column holds.

import { select } from "../common/controls.js";
import { el } from "../common/dom.js";
import { isolated, scrolling } from "../common/widgets.js";

const ROLES = [
  ["url", "Link"],
  ["text", "Text"],
  ["html", "HTML"],
  ["title", "Title"],
  ["id", "Id"],
];
const LABEL_ROLES = [
  ["category", "Category"],
  ["tier", "Level of a category"],
  ["indicator", "Category if 1"],
  ["score", "Score"],
];
const REPEATABLE = ["text", "tier", "indicator"];

// Later JSON records may have keys for these that the first ones lack.
const SPARSE_ROLES = [
  { roles: ["url"], fields: ["url"] },
  { roles: ["id"], fields: ["id"] },
  { roles: ["title"], fields: ["title"] },
  { roles: ["category", "tier", "indicator"], fields: ["category", "tiers", "indicators"] },
];

/**
 * The `columns` of a request that give each of the preview's columns the role at its place.
 * `found` has the roles that the service found by itself, if it could.
 */
export function chosenColumns(columns, roles, found) {
  const having = (role) =>
    columns.filter((_, at) => roles[at] === role).map(({ choice }) => choice);
  const chosen = Object.fromEntries(
    [...ROLES, ...LABEL_ROLES].map(([role]) => [role, having(role)[0] ?? ""]),
  );
  const { tier, indicator, score, ...fields } = chosen;
  if (score) fields.score = score; // "" would say that numbers are the names of categories.
  if (having("text").length > 1) fields.text = having("text");
  if (tier || indicator) fields.category = null;
  const request = { ...fields, tiers: having("tier"), indicators: having("indicator") };
  if (found && columns.every(({ name, choice }) => name === choice)) {
    const isUnseen = (role) => !roles.includes(role) && !found.includes(role);
    const unseen = SPARSE_ROLES.filter((sparse) => sparse.roles.every(isUnseen));
    for (const field of unseen.flatMap((sparse) => sparse.fields)) delete request[field];
  }
  return request;
}

/** Why these roles cannot go together, if they cannot. */
export function clashAmong(roles) {
  if (roles.includes("tier") && roles.includes("category")) {
    return "Choose either one column as the category, or one for each level.";
  }
  const isNamed = roles.includes("category") || roles.includes("tier");
  if (roles.includes("indicator") && isNamed) {
    return "Choose either the columns that name a category, or those that mark one with 1.";
  }
  if (roles.includes("score") && (isNamed || roles.includes("indicator"))) {
    return "Pages have a score or a category, not both. Set the other column to “Not used”.";
  }
  const isTwice = ([role]) =>
    !REPEATABLE.includes(role) && roles.indexOf(role) !== roles.lastIndexOf(role);
  const twice = [...ROLES, ...LABEL_ROLES].find(isTwice);
  return twice && `Two columns are marked “${twice[1]}”. Change one of them.`;
}

/** `chosen` has each column's role. `onChange` gets a column's place and its new role. */
export function rowsTable({ columns, rows }, chosen, withLabels, onChange) {
  const roles = [["", withLabels ? "Not used" : "Only copied"], ...ROLES];
  if (withLabels) roles.push(...LABEL_ROLES);
  const roleOf = (column) => chosen[columns.indexOf(column)];
  const isUsed = (column) => roles.some(([role]) => role === roleOf(column));
  const nameOf = (column) => column.name || `${columns.indexOf(column) + 1}`;
  const chooser = (column) =>
    select(roles, roleOf(column) ?? "", {
      "aria-label": `Column ${nameOf(column)}`,
      onchange: ({ target }) => onChange(columns.indexOf(column), target.value || null),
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
