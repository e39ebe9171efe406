"""``python -m k2garb``, which is also how ``torchrun -m`` starts it."""

from k2garb.cli.main import main

if __name__ == "__main__":
    main(prog_name="k2garb")
