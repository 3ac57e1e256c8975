from noxa.cli import main

main()
