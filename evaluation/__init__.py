"""How good any ranking is, and how far annotators agree. Nothing here knows of models."""
