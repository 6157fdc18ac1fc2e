"""Model judges: asking a language model to compare, grade or order candidates."""
