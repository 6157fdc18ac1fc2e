from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize
from django.views.decorators.http import require_POST

from annotations.importing import summary
from annotations.importing.forms import MappingForm, SplitForm
from annotations.importing.judging_again import is_on_offer, judge_again
from annotations.importing.starting import can_start_again, start_again, start_import
from annotations.importing.uploads import check_size
from annotations.importing.withdrawing import start_withdrawal
from annotations.models import Import
from formats.mapping import Mapping
from projects.access import MemberRequest, project_page
from projects.models import Project, Role


@project_page(Role.ENGINEER)
def upload(request: MemberRequest, project: Project) -> HttpResponse:
    form = SplitForm(request.POST or None)
    if form.is_valid():
        check_size(request.META.get("CONTENT_LENGTH"))
        files = request.FILES.getlist("file")
        source = start_import(project, files, Mapping(**form.cleaned_data), dry_run=True, user=request.user)
        return redirect("import", project.slug, source.pk)
    return render(request, "annotations/upload.html", {"form": form})


@project_page(Role.ENGINEER)
def imports(request: MemberRequest, project: Project) -> HttpResponse:
    rows = project.imports.defer("tables", "ledger").select_related("created_by").order_by("-pk")
    page = Paginator(rows, 50).get_page(request.GET.get("page"))
    listed = [(source, summary.sentence(source)) for source in page]
    return render(request, "annotations/imports.html", {"page": page, "imports": listed})


@project_page(Role.ENGINEER)
def one_import(request: MemberRequest, project: Project, pk: int) -> HttpResponse:
    source = get_object_or_404(project.imports.select_related("job", "created_by"), pk=pk)
    form = MappingForm(source, request.POST or None)
    if form.is_valid():
        start_again(
            source, form.cleaned_data["mapping"], dry_run="import" not in request.POST, user=request.user
        )
        return redirect("import", project.slug, pk)
    context = {
        "source": source,
        "changes": summary.changes(source),
        "form": form,
        "remedies": form.remedies.items(),
        "editable": can_start_again(source),
        "published": source.status == Import.Status.PUBLISHED,
        "offer": is_on_offer(source),
    }
    return render(request, "annotations/import.html", context)


@project_page(Role.ENGINEER)
@require_POST
def withdraw(request: MemberRequest, project: Project, pk: int) -> HttpResponse:
    start_withdrawal(get_object_or_404(project.imports, pk=pk), request.user)
    return redirect("import", project.slug, pk)


@project_page(Role.ENGINEER)
@require_POST
def judge_changed_again(request: MemberRequest, project: Project, pk: int) -> HttpResponse:
    queued = judge_again(get_object_or_404(project.imports, pk=pk))
    messages.success(request, f"Queued {queued:,} pair{pluralize(queued)} to be judged again.")
    return redirect("import", project.slug, pk)
