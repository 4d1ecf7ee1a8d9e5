from lorepath.interfaces.cli import main

main()
