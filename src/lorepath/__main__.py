from lorepath.cli import main

main()
