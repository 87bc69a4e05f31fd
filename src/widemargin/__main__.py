from widemargin.cli import main

main(prog_name="widemargin")
