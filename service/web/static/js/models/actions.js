// What can be done with a model: switch, retrain, compare, download, upload and delete.

import { post, postFile, remove } from "../common/api.js";
import {
  actionButton,
  ask,
  askToDelete,
  button,
  downloadButton,
  field,
  hint,
  nameFrom,
  nameInput,
} from "../common/controls.js";
import { byId, el } from "../common/dom.js";
import { reference } from "../common/format.js";
import { askToCompare } from "./comparison.js";

const PLAIN = "button.plain.small";

function askToDeleteModel(model, shown, onChanged) {
  const [what, consequence] = model.active
    ? [model.name, "All its versions are deleted for good, and requests that name it will fail."]
    : [reference(model), "This version is deleted for good."];
  askToDelete(what, consequence, async () => {
    await remove(`models/${what}${shown}`);
    await onChanged(model.active ? null : model.name, `${what} is deleted`);
  });
}

/**
 * `onChanged` gets the model to show next and a sentence, `onTraining` a job, and
 * `onCompared` a comparison. `onStale` is called when the page turns out to be behind.
 */
export function actions(catalog, model, { previous, history }, handlers) {
  const { onChanged, onStale, onTraining, onCompared } = handlers;
  const { models } = catalog;
  const { name, version, active, pinned, corpus } = model;
  const outcome = byId("outcome");
  const canChange = !pinned && !catalog.problem;
  function change(label, path, body, selector, result = "is serving") {
    async function act() {
      try {
        const now = reference(await post(`models/${name}/${path}`, body));
        await onChanged(now, `${now} ${result}`);
      } catch (problem) {
        if (problem.code === "version_changed") await onStale();
        throw problem;
      }
    }
    return actionButton(label, act, { outcome, lead: "Not switched.", selector });
  }
  const retrain = async () => void onTraining(await post(`models/${name}/retrain`));
  // The service refuses a change if another version has been activated since this page was loaded.
  const shown = `?if_active=${history[0]?.version ?? "none"}`;
  const main = canChange && [
    !active && change("Switch to this version", `activate${shown}`, { version }, "button.primary"),
    active &&
      catalog.corpusNamed(corpus) &&
      actionButton("Retrain", retrain, { outcome, lead: "Training has not started." }),
    active && previous && change("Roll back", `rollback${shown}`),
  ];
  const compare = () => askToCompare(catalog, model, onCompared);
  const rest = [
    models.rivalsOf(model).length > 0 &&
      catalog.corpora.length > 0 &&
      button("Compare…", compare, PLAIN),
    downloadButton("Download", `models/${reference(model)}/file`, outcome, PLAIN),
    canChange &&
      active &&
      !models.defaultIsFixed &&
      models.default !== name &&
      change("Make it the default", "default", {}, PLAIN, "is the default"),
    canChange && button("Delete…", () => askToDeleteModel(model, shown, onChanged), PLAIN),
  ];
  return { main: el("div.row", {}, main), rest: el("div.row", {}, rest) };
}

export function askToUpload({ models, freeName }, onChanged) {
  const [file, name, about] = [el("input", { type: "file", required: true }), nameInput(), hint()];
  name.oninput = () => {
    const isKnown = models.find(name.value);
    about.textContent = isKnown ? `It takes over from the present ${name.value} at once.` : "";
  };
  file.onchange = () => {
    // A download is called NAME-VERSION.model.
    const plain = (file.files[0]?.name ?? "").replace(/-\d{8}.*$/, "");
    name.value ||= freeName(nameFrom(plain, "uploaded"));
  };
  ask("Upload a model", [field("Model file", file), field("Name", name, about)], {
    action: "Upload",
    lead: "Not uploaded.",
    async act() {
      const condition = models.find(name.value) ? {} : { if_active: "none" };
      const path = `models/${name.value}/import`;
      const now = reference(await postFile(path, condition, file.files[0]));
      await onChanged(now, `${now} is serving`);
    },
  });
}
