"""The models and the evaluation of the Maui paper (Medelyan, Frank and Witten, EMNLP 2009)."""
