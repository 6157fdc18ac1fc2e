from django.template.loader import render_to_string

from projects.jobs import enqueue
from projects.models import Job


def test_a_job_that_ends_while_its_page_is_drawn_still_reloads_the_page(project):
    def is_followed(job):
        return "data-job" in render_to_string("projects/job_progress.html", {"project": project, "job": job})

    as_the_view_read_it = enqueue(project, "prepare_reports")
    Job.objects.update(status=Job.Status.DONE)
    assert is_followed(as_the_view_read_it)
    assert not is_followed(Job.objects.get(pk=as_the_view_read_it.pk))
