"""A judge's answers as judgments, and its lists as a ranking."""

from collections.abc import Iterator

import numpy as np

from annotations.data.rankings import stored_scores, visible_rankings, write_scores
from annotations.index import load_index
from annotations.models import Judgment, Ranking
from connectors.judges.prompts import Answer, Prompt
from connectors.judges.questions import Item, Question
from connectors.models import Judge

Kind = Judgment.Kind


def judgments_of(
    judge: Judge, prompt: Prompt, question: Question, answer: Answer, reason: Judgment.Reason
) -> Iterator[Judgment]:
    """A list gives a vote for each two that stood next to each other as shown, which was by chance."""
    pks, documents = question.item.candidates, question.documents
    is_pair = len(pks) > 1
    for left in range(max(len(pks) - 1, 1)):
        value = float(answer.index(left) < answer.index(left + 1)) if isinstance(answer, list) else answer
        kind = Kind.CANNOT_JUDGE if value is None else Kind.PREFERENCE if is_pair else Kind.GRADE
        yield Judgment(
            project=judge.project,
            annotator=judge.annotator,
            query_id=question.item.query,
            left_id=pks[left],
            right_id=pks[left + 1] if is_pair else None,
            left_document_id=documents[left],
            right_document_id=documents[left + 1] if is_pair else None,
            kind=kind,
            value=value,
            steps=(len(prompt.meanings) or 3) if kind == Kind.PREFERENCE else 0,
            reason=reason,
            instructions_version=judge.project.instructions_version,
        )


def write_ranking(judge: Judge, lists: list[Item]) -> Ranking | None:
    """A ranking to publish, or None if the one that stands is the same, whose duels then go on."""
    project, index = judge.project, load_index(judge.project)
    rows = index.rows([pk for item in lists for pk in item.candidates])
    ranks = np.concatenate([np.arange(1, len(item.candidates) + 1) for item in lists])
    scores = np.full(len(index), np.nan)
    scores[rows[rows >= 0]] = -ranks[rows >= 0]
    standing = visible_rankings(project).filter(name=judge.ranking_name).first()
    if standing and np.array_equal(stored_scores(standing, index), scores, equal_nan=True):
        return None
    ranking = project.rankings.create(
        name=judge.ranking_name, description=f"The order that {judge.model} gave", kind=Ranking.Kind.JUDGE
    )
    write_scores(ranking, index, scores)
    return ranking
