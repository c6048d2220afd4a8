"""`python -m compsem`."""

from compsem.cli.app import main

main()
