"""How far annotators agree, and how much each one counts."""
