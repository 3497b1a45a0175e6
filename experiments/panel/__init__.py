"""The panel: recruited participants judge the tags that every arm chose for the same movies.

choices, texts      what a researcher decides
pool, attention     the movies, with each arm's tags and the attention checks, fixed at launch
planning            what a panel of a given size can find
checklist           what recruiting adds to the launch checklist
preregistration     the design as it was locked
joining, tasks      what a participant does
participants        who took part
"""
