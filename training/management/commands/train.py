from argparse import SUPPRESS, ArgumentParser
from typing import TYPE_CHECKING, Any

from projects.jobs.inline import running_jobs_here
from training.management.commands import report
from training.models import ModelVersion
from training.runs.options import LABELS, USUAL_KINDS, WORDINGS
from training.runs.starting import start_run
from training.runs.versions import promoted_model
from training.serving.exports import obstacle
from training.serving.served import load_model

if TYPE_CHECKING:
    from tiebreak import Client

_KINDS_HELP = "auto (the default), ranknet (linear) or lambdamart (trees). Less often: " + ", ".join(
    kind for kind in WORDINGS["kind"] if kind not in USUAL_KINDS
)


class Command(report.Command):
    help = "Train a model on today's judgments, and print its held-out report."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument("--json", action="store_true", help="print what the API returns")
        add = parser.add_argument_group("how to train", argument_default=SUPPRESS).add_argument
        add("--model", dest="kind", choices=WORDINGS["kind"], metavar="KIND", help=_KINDS_HELP)
        add("--for-export", action="store_true", help="keep to what a search engine can run")
        add = parser.add_argument_group("seldom needed", argument_default=SUPPRESS).add_argument
        add(
            "--scaling",
            choices=WORDINGS["scaling"],
            help="by fixed constants, or within each query (default: auto)",
        )
        add("--selection", choices=WORDINGS["selection"], help="which pairs of grades (default: stratified)")
        add("--pairs-per-query", type=int, metavar="N", help="the most pairs of grades from one query")
        add(
            "--weighting",
            choices=WORDINGS["weighting"],
            help="how queries share the weight (default: answers)",
        )
        add("--include-equal", action="store_true", help="train on equal grades too, as ties")
        add("--margin", type=float, help="for the hinge loss (default: 1)")
        add("--seed", type=int, help="(default: 0)")

    def handle(self, project: str, **options: Any) -> None:  # type: ignore[override]
        given = {name: options[name] for name in LABELS if name in options}
        with running_jobs_here():
            run = start_run(self.project(project), given)
        version = ModelVersion.objects.get(run=run)
        self.stderr.write(_account(version), style_func=str)
        self.print_report(run.project, version.ranking, options["json"])

    def handle_remotely(self, client: "Client", **options: Any) -> None:
        model = client.train(**{name: options[name] for name in LABELS if name in options})
        sentences = [
            f"{model['name']} ({model['kind']}) is {'' if model['promoted'] else 'not '}promoted.",
            model["promotion_verdict"],
            "" if model["converged"] else "Its fit did not converge.",
        ]
        self.stderr.write(" ".join(filter(None, sentences)), style_func=str)
        self.show(client.report(model["ranking"]), options["json"])


def _account(version: ModelVersion) -> str:
    summary = version.pair_set.summary
    pairs = summary["pairs"] + sum(source["pairs"] for source in summary["sources"])
    sentences = [
        f"{version.name} ({version.kind}) learned from {pairs:,} pairs in {summary['queries']:,} queries.",
        f"It is {'' if promoted_model(version.project) == version else 'not '}promoted.",
    ]
    if hasattr(version, "challenge"):
        sentences.append(version.challenge.verdict)
    if len(version.evidence) > 1:
        shares = ", ".join(f"{one['name']} {one['share']:.0%}" for one in version.evidence)
        sentences.append(f"How much each source counts: {shares}.")
    if version.for_export and (found := obstacle(load_model(version), "onnx")):
        sentences.append(f"It cannot be exported. {found.cause} {found.remedy}")
    return " ".join(sentences)
