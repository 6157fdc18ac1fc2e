"""An admin's look at the answers: disputes, rulings, gold and excluding an annotator."""
