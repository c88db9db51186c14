from ssm_core.cli.main import main

main()
