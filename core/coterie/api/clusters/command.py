"""`coterie cluster FILE -o OUT`"""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from typing import TYPE_CHECKING, ClassVar

from coterie.api.command import Command

if TYPE_CHECKING:
    from coterie.api.clusters.result import Clustering
    from coterie.io.writers.export_table import ExportTable

MAX_DIFFERENCES = 8


class ClusterCommand(Command["Clustering"]):
    output_description = "the rows with a `cluster` column"
    parts_function = "cluster_parts"
    table_flags: ClassVar[tuple[str, ...]] = ("outcomes", "tests", "markers", "sample_quality")

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--outcomes",
            metavar="OUT",
            help="Write each cluster's rates and means of the supplementary columns.",
        )
        parser.add_argument(
            "--tests", metavar="OUT", help="Write a test and an effect size for every column."
        )
        parser.add_argument(
            "--markers", metavar="OUT", help="Write each cluster's marker genes, for an expression matrix."
        )
        parser.add_argument(
            "--sample-quality",
            metavar="OUT",
            help="Write the quality of each sample or cell of such a matrix.",
        )
        parser.add_argument(
            "--contrast", nargs=2, metavar="CLUSTER", help="Print what differs between two clusters."
        )

    def build_tables(self, result: Clustering, arguments: Namespace) -> dict[str, ExportTable]:
        from coterie.io.writers.export_table import build_export_table

        tables = {arguments.outcomes: result._build_outcome_export()} if arguments.outcomes else {}
        if arguments.markers:
            tables[arguments.markers] = result._build_marker_export()
        if arguments.sample_quality:
            tables[arguments.sample_quality] = result._build_quality_export()
        return tables | (
            {arguments.tests: build_export_table(result.column_tests.reset_index())}
            if arguments.tests
            else {}
        )

    def describe_result(self, result: Clustering, arguments: Namespace) -> Iterator[str]:
        from coterie.api.clusters.gene_report import list_gene_findings
        from coterie.api.clusters.outcome_findings import describe_concentration, describe_outcome

        yield f"{result.summary} {result.why}".strip()
        yield from map(str, filter(None, [describe_outcome(result), describe_concentration(result)]))
        yield from map(str, list_gene_findings(result))
        if other_levels := [name for name in result.levels if name != result.level]:
            yield f"Also nested with these: --level {' or '.join(other_levels)}. --all-levels exports all."
        if result.runners_up:
            yield "Runners-up: " + "; ".join(finalist.title for finalist in result.runners_up) + "."
        yield from ("", f"Verdict: {result.verdict}. {result.assessment.headline}")
        yield from (f"    {line}" for line in result.assessment.evidence)
        if result.table.label:
            comparison = result.compare()
            scores = f"ARI {comparison.adjusted_rand:.2f}, NMI {comparison.mutual_information:.2f}"
            yield f"    Against {comparison.column}: {scores}."
        findings = {one.cluster: one for one in result.assessment.clusters if one.verdict != "none"}
        for cluster, card in enumerate(result.cards):
            yield from ("", f"{cluster}. {card}")
            if cluster in findings:
                yield f"    {findings[cluster]}"
        if pair := arguments.contrast:
            yield from ("", f"Cluster {pair[0]} against {pair[1]}:")
            yield from (f"    {text}" for text in result.contrast(*pair)["sentence"][:MAX_DIFFERENCES])
