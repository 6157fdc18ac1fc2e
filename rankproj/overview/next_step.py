"""The one thing most worth doing in a project now: the step of the first rule that applies."""

from collections.abc import Callable

from rankproj.overview import data_steps, duel_steps, judging_steps, model_steps, training_steps
from rankproj.overview.standing import Standing
from rankproj.overview.steps import Step

RULES: list[Callable[[Standing], Step | None]] = [
    # Work under way, and data that all else needs.
    training_steps.wait_for_a_run,
    data_steps.wait_for_data,
    data_steps.bring_in_candidates,
    data_steps.find_candidates_again,
    # What has gone wrong comes first, but a failure does not interrupt a duel.
    training_steps.replace_a_model_that_cannot_score,
    training_steps.replace_an_outdated_model,
    duel_steps.judge_an_open_duel,
    training_steps.see_to_a_failed_run,
    data_steps.see_to_a_failed_scheduled_snapshot,
    # Two imported rankings need no model.
    duel_steps.settle_an_imported_ranking,
    # Training, unless a winner is waiting.
    data_steps.bring_in_training_queries,
    model_steps.promote_a_winner,
    training_steps.wait_for_a_model_judge,
    training_steps.train_on_clicks,
    training_steps.work_toward_a_first_model,
    training_steps.retrain_on_new_judgments,
    # What becomes of the model.
    model_steps.promote_while_none_serves,
    duel_steps.put_a_model_to_the_test,
    model_steps.decide_on_a_challenger,
    model_steps.finish,
    judging_steps.go_on_after_a_setback,
    model_steps.put_a_winner_to_work,
    judging_steps.measure_the_model,
]


def next_step(standing: Standing) -> Step:
    steps = (rule(standing) for rule in RULES)
    return next(filter(None, steps), None) or judging_steps.improve_the_model(standing)
