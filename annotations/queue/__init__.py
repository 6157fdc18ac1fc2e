"""What waits to be asked, and who is handed it next. The tables are in `annotations.models.queue`.

A *question* is a pair, or a candidate to grade. It is open while fewer people have `taken` it than are
`wanted`. An *assignment* is one question handed to one annotator, and is in one of these states:

    held      handed out, or its answer was undone while there was room; counts as taken
    answered  an answer arrived, even after it expired; counts as taken
    declined  the answer was "can't judge"
    imported  their answer came from a file; lowers `wanted`
    expired   the lease ran out, the way of asking changed, or someone else has its place
    outdated  what it shows has changed, or it was gold; an answer to it does not count

Only after the last two can the annotator get the question again.

A *lane* is a line of questions of one priority, numbered by position. A *seat* holds an annotator's lease and
their position in each lane. It only moves forward, so the next question is one index lookup away however much
they have judged. For that reason a question that opens again moves to the end of the `returned` lane, and a
change that may open many raises the queue's `epoch`, which sends every seat back to the start. A new lane
needs a member of `Lane`, a column of `LanePositions`, and the reason that fills it in `queueing.LANES`.

Locks are taken in one order, so that none can deadlock: the project's queue, then seats. Whatever changes
questions holds the queue's lock. That also makes positions commit in order, so no seat passes a question that
is not visible yet. A first answer to a held assignment changes no count, and locks only its own seat.
"""
