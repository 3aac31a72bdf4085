from spanex_cli import main

main()
