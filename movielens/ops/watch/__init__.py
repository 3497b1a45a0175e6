"""The site watches itself, and mails its admins. `movielens.dashboard.trouble` says what counts as trouble.

web, tasks                        every web process and the worker make a round now and then
rounds                            a round: probe, find trouble, mail what is new
heartbeat, broker, disks,
backups, mail, errors             what is watched
notes                             what a round saw, for other processes and /healthz to read
ledger                            what has been mailed
"""
