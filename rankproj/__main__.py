from rankproj.cli import main

main()
