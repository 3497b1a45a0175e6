#!/usr/bin/env python
from movielens.cli import main

if __name__ == "__main__":
    main()
