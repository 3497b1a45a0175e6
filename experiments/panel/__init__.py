"""The panel: recruited participants judge the tags that every arm chose for the same movies.

`choices`, `pool` and `preregistration` hold what is fixed at launch. `joining` and `tasks` record what
participants do.
"""
