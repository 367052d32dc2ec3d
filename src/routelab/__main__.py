from routelab.harness.cli.main import main

main()
