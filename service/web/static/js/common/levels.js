// Labels of several categories, and categories on several levels, such as "Sports > Hockey".

const SEPARATOR = " > ";

/** The categories of a label, which is null, a name or a list of names. */
export const categoriesIn = (label) => [label ?? []].flat();

export const labelText = (label) => categoriesIn(label).join("; ");

export const tiersOf = (category) => category.split(SEPARATOR);

/** Its ancestors from the top down, and then the category itself. */
export const lineOf = (category) =>
  tiersOf(category).map((_, level, tiers) => tiers.slice(0, level + 1).join(SEPARATOR));

export const isWithin = (category, branch) => lineOf(category).includes(branch);
