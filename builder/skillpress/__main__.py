from skillpress.cli.main import main

main()
