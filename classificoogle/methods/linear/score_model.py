"""Scoring pages with a linear model. This needs numpy alone."""

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.result import Result, ScoredResult
from classificoogle.features.blocks.definitions import view_of
from classificoogle.features.blocks.structure import structure_of
from classificoogle.features.blocks.style import style_of
from classificoogle.methods.file import Parts
from classificoogle.methods.info import ModelInfo
from classificoogle.methods.linear.confidence import Confidence
from classificoogle.methods.linear.evidence import evidence_both_ways
from classificoogle.methods.linear.lines import Line
from classificoogle.methods.linear.weighted import WeightedModel
from classificoogle.methods.model import Options, Prediction
from classificoogle.reading.document import Document
from classificoogle.reading.junk.detection import junk_code


class ScoreModel(WeightedModel):
    """A page has one raw score, which its view's `Line` takes to the training scores' units.

    That is not clipped to their range: ties at the top would leave a filter nothing to choose by.
    """

    def __init__(self, info: ModelInfo, parts: Parts) -> None:
        super().__init__(info, parts)
        self._lines = [Line(*each) for each in parts.state["lines"]]
        self._confidence = Confidence(parts.state, self._centroids)

    def options(
        self,
        top: int | None = None,
        explain: bool = False,
        strictness: float | None = None,
        evidence_for: str | None = None,
    ) -> Options:
        if top is not None:
            raise self._no_categories("the option `top` does not apply")
        if evidence_for is not None:
            raise self._no_categories("use the option `explain` and not `evidence_for`")
        return super().options(None, explain, strictness)

    def check_category(self, category: str) -> str:
        raise self._no_categories(f"it has no category {category[:200]!r}")

    def _no_categories(self, consequence: str) -> ClassificoogleError:
        problem = f"{self.info.reference} gives a score and not categories, so {consequence}."
        return ClassificoogleError("bad_request", problem)

    def _predict(self, document: Document, options: Options) -> Prediction:
        structure = structure_of(document)
        page = self._extract(structure)
        scores, familiarity = self._scorer.score(page)
        tokens = page.tokens() if options.explain or self._has_encoder else None
        if tokens and (embedded := self._embedding_features(tokens)):
            scores = self._add_embedding_scores(scores, embedded)
        reason = self._confidence.assess(page, 0, scores, familiarity, options.strictness)[-1]
        line, style = self._lines[view_of(structure)], style_of(document.text, familiarity)
        prediction = Prediction([line.score(scores[0], style)], reason)
        if tokens and options.explain:
            shares = self._word_shares(tokens, self._weights_of(0))
            prediction.evidence = evidence_both_ways(
                tokens, shares * line.slope, line.evidence(style)
            )
        return prediction

    def _result(self, prediction: Prediction, document: Document, options: Options) -> Result:
        reason = junk_code(document) or prediction.uncertain_because
        return ScoredResult(
            None,
            None,
            reason is not None,
            [],
            prediction.evidence,
            None,
            document.url,
            self.info.reference,
            reason,
            score=prediction.scores[0],
        )

    def __repr__(self) -> str:
        info = self.info
        assert info.score_range
        lowest, highest = info.score_range
        facts = f"scores from {lowest:.4g} to {highest:.4g}, {info.page_count:,} training pages"
        if info.evaluation:
            facts += f", cross-validated rank correlation {info.evaluation['spearman']:.3f}"
        return f"<Model {info.reference}: {info.method}, {facts}>"
