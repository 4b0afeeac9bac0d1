"""This contract for `lint-imports` forbids any cycle among modules.

The built-in `acyclic_siblings` compares whole folders, and misses a cycle through an `__init__.py`.
"""

from graphlib import CycleError, TopologicalSorter

from importlinter import Contract, ContractCheck, fields, output
from importlinter.application.contract_utils import AlertLevel, remove_ignored_imports


class NoCycles(Contract):
    ignore_imports = fields.SetField(subfield=fields.ImportExpressionField(), required=False)

    def check(self, graph, verbose):
        remove_ignored_imports(graph, self.ignore_imports, AlertLevel.ERROR)
        importers = {
            module: graph.find_modules_that_directly_import(module) for module in graph.modules
        }
        try:
            TopologicalSorter(importers).prepare()
        except CycleError as error:
            return ContractCheck(kept=False, metadata={"cycle": error.args[1]})
        return ContractCheck(kept=True)

    def render_broken_contract(self, check):
        output.print_error("\n  imports ".join(check.metadata["cycle"]))
