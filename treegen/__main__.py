from treegen.cli.main import run

run()
