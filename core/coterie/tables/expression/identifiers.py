"""What the labels of a matrix's columns or rows say about whether they are genes."""

import re
from collections.abc import Sequence

from coterie.tables.names import is_numbered, normalize_name

SAMPLED_LABELS = 2000
MIN_FAMILY_SHARE, MIN_FAMILY_COUNT = 0.03, 5
"""The families below hold about a fifth of all symbols. A survey's upper-case variable names match none."""

_ACCESSION = re.compile(
    r"ENS[A-Z]*[GT]\d{6,}|\d+(_[a-z])?_at$|ILMN_\d|A_\d+_P\d|[NX][MR]_\d{6}|FBgn\d|WBGene\d"
    r"|AT[1-5]G\d{5}|Y[A-P][LR]\d{3}[WC]|gene[ _-]?\d+$",
    re.IGNORECASE,
)
_FAMILY = re.compile(
    r"(ZNF|ZFP|SLC|RPL|RPS|MRPL|MRPS|TMEM|KRT|COL|CD|IL|FAM|LOC|LINC|MIR|ATP|CCDC|CYP|EIF|RAB|TRIM|USP|DDX|KIF"
    r"|GPR|OLFR|GM|CDH|CDK|CXCL|CCL|MMP|WNT|FGF|SOX|PPP|RNF|WDR|UBE|NDUF[ABSV]|PSM[A-D]|ABC[A-G]|HOX[A-D]"
    r"|KCN[A-Q]|FOX[A-Q]|S100A|HSP[AB]|SERPIN[A-I])\d",
    re.IGNORECASE,
)
_GENE_HEADER = re.compile(r"gene(?![rt])|entrez|ensembl|hgnc|refseq|probe|transcript ?id|^id ref$")
_TUPLE_HEAD = re.compile(r"""\(u?(['"])(.+?)\1,""")
_COUNTER_SUMMARY = re.compile(r"__\w+|N_(unmapped|multimapping|noFeature|ambiguous)")
_MITOCHONDRIAL = re.compile(r"mt[-:]", re.IGNORECASE)


def extract_symbol(label: str) -> str:
    """Return the first item of a label that is a printed tuple, as Clustergrammer writes, else `label`."""
    return match[2] if (match := _TUPLE_HEAD.match(label)) else label


def are_gene_identifiers(labels: Sequence[str], symbols_only: bool = False) -> bool:
    """Return whether `labels` are gene symbols or, unless `symbols_only`, accession numbers."""
    sample = [extract_symbol(label) for label in _sample_labels(labels)]
    if not symbols_only and 2 * sum(bool(_ACCESSION.match(label)) for label in sample) > len(sample):
        return True
    families = [match[1].upper() for label in sample if (match := _FAMILY.match(label))]
    return len(families) >= MIN_FAMILY_SHARE * len(sample) and len(set(families)) >= MIN_FAMILY_COUNT


def are_anonymous(labels: Sequence[str]) -> bool:
    """Return whether most `labels` only number their columns, as "x7" and "20498" do."""
    sample = _sample_labels(labels)
    return 2 * sum(is_numbered(normalize_name(label)) for label in sample) > len(sample)


def is_gene_header(name: str) -> bool:
    """Return whether a column called `name` holds gene identifiers."""
    return bool(_GENE_HEADER.search(normalize_name(name)))


def is_counter_summary(label: str) -> bool:
    """Return whether `label` is a total of unassigned reads, which HTSeq and STAR list among the genes."""
    return bool(_COUNTER_SUMMARY.fullmatch(label))


def is_mitochondrial(label: str) -> bool:
    return bool(_MITOCHONDRIAL.match(label))


def _sample_labels(labels: Sequence[str]) -> Sequence[str]:
    return labels[:: len(labels) // SAMPLED_LABELS + 1]
