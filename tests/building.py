"""Puts small, exact data straight into a project, for tests that are not about importing."""

import numpy as np

from annotations.models import Annotator, Candidate, Document, FeatureBlock, Field, Import, Judgment, Query


def source_of(project):
    return Import.objects.get_or_create(project=project, name="built", status=Import.Status.PUBLISHED)[0]


def add_query(
    project, query_id, documents, *, text="", split="train", features=None, grades=None, **query_fields
):
    """`documents` is a count or content by doc_id; `features` has a row each. Gives the candidates."""
    source = source_of(project)
    query_fields.setdefault("twin_key", query_id)
    query = Query.objects.create(
        project=project, source=source, query_id=query_id, text=text, split=split, **query_fields
    )
    if isinstance(documents, int):
        documents = {f"d{number:03}": None for number in range(documents)}
    candidates = Candidate.objects.bulk_create(
        Candidate(query=query, source=source, doc_id=d) for d in documents
    )

    def field(name, **defaults):
        return Field.objects.get_or_create(
            project=project, name=name, defaults={"source": source, **defaults}
        )[0]

    for doc_id, content in documents.items():
        if content:
            Document.objects.create(
                project=project, source=source, query=query, doc_id=doc_id, content=content
            )
            for position, (name, value) in enumerate(content.items()):
                number = isinstance(value, int | float)
                field(
                    name,
                    type="number" if number else "text",
                    shown=not number,
                    feature=True,
                    position=position,
                )
    if features is not None:
        values = np.asarray(features, dtype="<f4")
        fields = [
            field(f"f{n + 1}", type="number", feature=True, packed=True) for n in range(values.shape[1])
        ]
        FeatureBlock.objects.create(
            query=query,
            source=source,
            candidate_ids=np.array([candidate.pk for candidate in candidates], dtype="<i8").tobytes(),
            field_ids=np.array([one.pk for one in fields], dtype="<i8").tobytes(),
            values=values.tobytes(),
        )
    if grades is not None:
        Judgment.objects.bulk_create(
            Judgment(
                project=project,
                source=source,
                query=query,
                left=candidate,
                kind=Judgment.Kind.GRADE,
                value=grade,
            )
            for candidate, grade in zip(candidates, map(float, grades), strict=True)
        )
    return candidates


def annotator_named(project, name, **fields):
    return Annotator.objects.get_or_create(project=project, name=name, defaults=fields)[0] if name else None


def add_judgment(project, left, right, value, by=None, **fields):
    """A preference, or with no `right` a grade. `by` is an annotator's name."""
    fields.setdefault("kind", Judgment.Kind.PREFERENCE if right else Judgment.Kind.GRADE)
    fields.setdefault("steps", 3 if right else 0)
    annotator = annotator_named(project, by)
    return Judgment.objects.create(
        project=project,
        query_id=left.query_id,
        left=left,
        right=right,
        value=value,
        annotator=annotator,
        **fields,
    )


def graded_rows(queries=40, candidates=8, features=4, seed=0):
    """(query number, features, grades) with grades 0 to 2 that follow the first two features, noisily."""
    random = np.random.default_rng(seed)
    for number in range(queries):
        values = random.normal(size=(candidates, features))
        yield (
            number,
            values,
            np.digitize(values[:, 0] - values[:, 1] + random.normal(0, 0.5, candidates), [0, 1.2]),
        )


def add_graded_queries(project, **sizes):
    """A learnable project, with every third query held out. Gives each query's candidates."""
    return [
        add_query(
            project,
            f"q{n:03}",
            len(grades),
            split="train" if n % 3 else "test",
            features=values,
            grades=grades,
        )
        for n, values, grades in graded_rows(**sizes)
    ]


def write_letor(path, **sizes):
    """The same kind of data as a file."""
    with path.open("w") as file:
        for number, values, grades in graded_rows(**sizes):
            for position, (row, grade) in enumerate(zip(values, grades, strict=True)):
                features = " ".join(f"{column + 1}:{value:.4f}" for column, value in enumerate(row))
                file.write(f"{grade} qid:{number} {features} # d{number}-{position}\n")
    return path
