"""The choices that an annotator has, by the names that files and the API give them."""

# The probability that left beats right.
VOTES = {"left": 1.0, "left_slightly": 0.75, "tie": 0.5, "right_slightly": 0.25, "right": 0.0}
CHOICE_OF_VOTE = {vote: choice for choice, vote in VOTES.items()}
# "Neither is relevant" is a tie that keeps its flag. The other two give no vote.
NEITHER, CANT_JUDGE, UNDO = "neither", "cant_judge", "undo"
CHOICES = [*VOTES, NEITHER, CANT_JUDGE, UNDO]
