"""``k2garb compare``."""

import click


@click.command()
@click.argument("config")
@click.option("-o", "--output", metavar="DIR", help="Write the tables, plots, figures and results here.")
@click.option("--set", "variables", metavar="NAME=VALUE", multiple=True, help="Give a variable another value.")
@click.option("--table", "only", metavar="NAME", multiple=True, help="Make only this table or analysis.")
@click.option("--update", metavar="FILE", type=click.Path(exists=True, dir_okay=False), help="Renew its marked tables.")
def compare(
    config: str, output: str | None, variables: tuple[str, ...], only: tuple[str, ...], update: str | None
) -> None:
    """Build the systems of a YAML file, decode stored posteriors with each, and print tables with 95% intervals."""
    from k2garb.experiments.compare import compare

    if not all("=" in variable for variable in variables):
        raise click.UsageError("Write --set as NAME=VALUE.")
    values = dict(variable.split("=", 1) for variable in variables)
    findings = compare(config, values, only, lambda step: click.echo(step, err=True))
    click.echo(findings)
    if output:
        findings.save(output)
    if update:
        findings.update(update)
