from ragward.gateway.cli import main

main(prog_name="ragward")
