from sfopt.cli import main

main()
