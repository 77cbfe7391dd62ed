// What Review shows in the place of a page.

import { button } from "../common/controls.js";
import { plural } from "../common/format.js";
import { emptyState, linkButton } from "../common/states.js";

const DOUBTS = {
  suspect: [
    "No label looks wrong",
    "Each training lists here the pages whose label it disagrees with.",
  ],
  disputed: [
    "The models differ on no page",
    "Each training lists here the model-labelled pages that it would put in another category.",
  ],
};

const toCorpus = (corpus) => linkButton("ui/corpus", `Open ${corpus}`, { corpus });

export const holdsScores = (corpus) =>
  emptyState(
    "This corpus holds scores",
    "Review is for categories. To change a score, add its page again.",
    toCorpus(corpus),
  );

function nothingWaits({ kind, corpus }, { checked }) {
  if (kind === "uncertain") {
    const advice = "Pages that you add without a category come here.";
    return emptyState("No unlabelled pages are waiting", advice, toCorpus(corpus));
  }
  const [verdict, about] = DOUBTS[kind];
  const title = checked[kind] ? verdict : "No training has checked the labels yet";
  return emptyState(title, about, toCorpus(corpus));
}

export function endOfQueue(queue, learning, reopen) {
  const { skipped, withOthers } = queue;
  if (!skipped && !withOthers) return nothingWaits(queue, learning);
  const rest = [
    skipped && `You skipped ${plural(skipped, "page")}.`,
    withOthers && `Other reviewers have ${plural(withOthers, "page")}.`,
  ];
  const again = button(skipped ? "Go through them again" : "Look again", reopen);
  return emptyState("That was the last page", rest.filter(Boolean).join(" "), again);
}
