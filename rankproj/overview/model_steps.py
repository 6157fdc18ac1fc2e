"""Next steps that promote a model, put it to work, and end the work."""

from connectors.engines.model_jobs import VERIFY
from evaluation.duels.wording import headline
from evaluation.models import Duel
from projects.models import Job
from rankproj.overview.standing import Standing, is_no_gain, is_win
from rankproj.overview.steps import Step
from training.models import ModelVersion
from training.runs.versions import load_recipe


def promote_a_winner(now: Standing) -> Step | None:
    model = now.challenger
    if not (model and now.duel and is_win(now.duel)) or model.for_export:
        return None
    title = f"Promote model {model.number}"
    step = now.step("promote", title, headline(now.duel), "See the duel", "duel", now.duel.pk)
    return {**step, "decline": model.number}


def promote_while_none_serves(now: Standing) -> Step | None:
    if now.promoted or not now.challenger or is_no_gain(now.duel):
        return None
    return _decide(now, now.challenger, "No model answers ranking requests yet.")


def decide_on_a_challenger(now: Standing) -> Step | None:
    """Where no duel will decide. A model for export runs in an engine, and needs no promotion."""
    model = now.challenger
    if not (model and now.promoted) or model.for_export or is_no_gain(now.duel):
        return None
    return _decide(now, model, f"It is the newest, but model {now.promoted.number} answers ranking requests.")


def _decide(now: Standing, model: ModelVersion, why: str) -> Step:
    return propose_promotion(now, model, f"Decide whether to promote model {model.number}", why)


def propose_promotion(now: Standing, model: ModelVersion, title: str, why: str) -> Step:
    step = now.step("promote", title, why, "See the model", "model", model.number)
    return {**step, "decline": model.number}


def finish(now: Standing) -> Step | None:
    """A model is shown to be better, and it is in use or more judging would add nothing."""
    if winner := _winner(now):
        model, proof = winner[0], headline(winner[1])
    elif now.promoted and now.held_out == "better" and not is_no_gain(now.promoted_duel):
        model, rival = now.promoted, f"“{now.current.name}”" if now.current else "its baselines"
        proof = f"{model.name} beats {rival} on held-out queries."
    else:
        return None
    if model == now.promoted and now.promoted_is_outdated:
        return None
    if model.ranking == now.current:
        ending = "It is now the current ranking."
    elif _runs_in_an_engine(now, model):
        ending = "It runs in your search engine, and gives the same order there."
    elif now.levelled_off:
        ending = f"More judgments have stopped helping. {_how_to_use(model)}"
    elif not now.more_to_judge:
        ending = f"No more training pairs are waiting. {_how_to_use(model)}"
    else:
        return None
    why = f"{proof} {ending}"
    return now.step("done", "The work is finished", why, "See the model", "model", model.number)


def put_a_winner_to_work(now: Standing) -> Step | None:
    if not (winner := _winner(now)):
        return None
    model, duel = winner
    title = f"Put model {model.number} to work"
    if engine := load_recipe(model).engine:
        why = f"{headline(duel)} It can run in your search engine, “{engine.engine}”."
        return now.step("read", title, why, "Install it", "model-in-engine", model.number)
    why = f"{headline(duel)} {_how_to_use(model)}"
    return now.step("read", title, why, "See the model", "model", model.number)


def _winner(now: Standing) -> tuple[ModelVersion, Duel] | None:
    contests = (now.contender, now.duel), (now.promoted, now.promoted_duel)
    return next(((model, duel) for model, duel in contests if model and duel and is_win(duel)), None)


def _runs_in_an_engine(now: Standing, model: ModelVersion) -> bool:
    checks = now.project.jobs.filter(kind=VERIFY, status=Job.Status.DONE, params__number=model.number)
    last = checks.order_by("pk").last() if model.for_export else None
    return bool(last and last.result["verified"])


def _how_to_use(model: ModelVersion) -> str:
    if model.for_export:
        return "Its page shows how to put it in your search engine."
    return "Its page shows how to call it. To run inside a search engine, a model is trained for export."
