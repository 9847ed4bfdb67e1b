from attestrum_tui.cli import main

main()
