from byheart.cli import main

main()
