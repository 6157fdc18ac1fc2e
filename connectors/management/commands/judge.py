from argparse import ArgumentParser
from typing import Any

from connectors.judges.serializers import JudgeRunSerializer, JudgeSerializer, NewRun, RunChoices
from connectors.judges.starting import add_judge, estimate, start_run
from connectors.judges.trials import tried_items
from connectors.models import Judge, JudgeRun
from evaluation.report_page import chosen
from projects.commands import TiebreakCommand
from projects.errors import Refusal
from projects.jobs.inline import running_jobs_here
from projects.jobs.scheduler import recover_abandoned
from projects.models import Project


class Command(TiebreakCommand):
    help = "Have a language model judge. Without --try or --run, print what a run would send."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument("name", help="the judge's name")
        new = parser.add_argument_group("to add the judge")
        for name in ("server", "model"):
            new.add_argument(f"--{name}", help=str(JudgeSerializer().fields[name].help_text))
        new.add_argument("--task", choices=Judge.Task.values, help="by default, pairs")
        step = parser.add_mutually_exclusive_group()
        trial = str(NewRun().fields["trial"].help_text)
        step.add_argument("--try", dest="trial", action="store_true", help=trial)
        step.add_argument("--run", action="store_true", help="send the requests, and record the answers")
        for name, field in RunChoices().fields.items():
            default = f" By default, {field.default:,}." if isinstance(field.default, int) else ""
            parser.add_argument(
                f"--{name.replace('_', '-')}", metavar="N", help=f"{field.help_text}{default}"
            )
        parser.add_argument("--json", action="store_true", help="print what the API returns")

    def handle(self, *args: Any, **options: Any) -> None:
        given = {name: value for name, value in options.items() if value is not None}
        choices = chosen(NewRun, given)
        judge = self._judge(self.project(options["project"]), given)
        if not options["trial"]:
            expected = estimate(judge, **choices)
            if not options["run"]:
                advice = "Add --try to see its reasons on a few first, or --run to start."
                if options["json"]:
                    return self.print_json(expected)
                return self.stdout.write(f"{expected['summary']}\n{advice}")
            self.stderr.write(expected["summary"], style_func=str)
        # A command that was killed has left its run standing.
        recover_abandoned()
        with running_jobs_here():
            run = start_run(judge, **choices)
        run.refresh_from_db()
        if run.is_running:
            raise Refusal(f"{judge.name} is at this work already, in another process.")
        return self.print_json(JudgeRunSerializer(run).data) if options["json"] else self._print(run)

    def _judge(self, project: Project, given: dict[str, Any]) -> Judge:
        found = project.judges.filter(annotator__name=given["name"]).first()
        if not found and not {"server", "model"} <= set(given):
            known = ", ".join(project.judges.values_list("annotator__name", flat=True)) or "none"
            raise Refusal(
                f"There is no judge “{given['name']}” (this project has: {known}). "
                "Add it with --server and --model."
            )
        stored = dict(JudgeSerializer(found).data) if found else {}
        return add_judge(project, **chosen(JudgeSerializer, stored | given))[0]

    def _print(self, run: JudgeRun) -> None:
        lines = []
        for one in tried_items(run):
            lines.append(one.query.text or one.query.query_id)
            lines += [f"  {number}. {text[:100]}" for number, text in enumerate(one.candidates, 1)]
            turns = ["As listed: ", "Swapped:   "] if len(one.answers) == 2 else [""] * len(one.answers)
            for turn, (verdict, reason) in zip(turns, one.answers, strict=True):
                lines.append(f"  -> {turn}{verdict}. {reason}")
        paid = JudgeRunSerializer().get_paid(run)
        lines.append(f"{run.get_status_display()}, for {paid['tokens']:,} tokens. {run.message}")
        # A model's words must not drive the terminal.
        self.stdout.write("\n".join("".join(c if c.isprintable() else " " for c in line) for line in lines))
