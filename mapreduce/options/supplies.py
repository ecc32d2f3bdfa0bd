"""The options that give a user's job what it needs beside its input."""

from dataclasses import dataclass

from mapreduce.options.spec import option


# fmt: off
@dataclass(frozen=True)
class SupplyOptions:
    param: tuple[str, ...] = option(
        (), "texts", "Parameter",
        "Give the job this parameter: in context.params, or in a command's environment.",
        metavar="KEY=VALUE", local=True)
    file: tuple[str, ...] = option(
        (), "texts", "Side file",
        "Send this file to every task: as context.file(NAME), or in a command's folder.",
        metavar="PATH", local=True)
