from movielens.cli import main

main()
