"""How far annotators agree, and how reliable each one is."""
