"""How long the refresh takes, with no change and after simulated members have been active.

    python benchmarks/refresh.py HOME

A round is 100 thumbs, 20 applications and 20 searches. CPU seconds leave out PostgreSQL's own.
"""

import argparse
import random
import time

import harness


def timed(work):
    start, cpu = time.perf_counter(), time.process_time()
    work()
    return f"{time.perf_counter() - start:.2f}", f"{time.process_time() - cpu:.2f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("home")
    harness.open_site(parser.parse_args().home)
    from traffic import Traffic

    from tagging.serving.refresh import refresh_features

    print(harness.describe(), "\n")
    refresh_features()
    rows = [["With no change", *timed(refresh_features)]]
    Traffic(random.Random(0)).act(thumbs=100, applications=20, searches=20)
    rows.append(["After a round", *timed(refresh_features)])
    harness.print_table(["Refresh", "Seconds", "CPU seconds"], rows)


if __name__ == "__main__":
    main()
