"""Write these fixtures. Run it from the repository's root, with the code of commit ec6bb1f on the path."""

import json
from pathlib import Path

import coterie
from coterie.api.clusters.builder import record_edit
from coterie.api.clusters.comparison import keep_clustering
from coterie.api.inputs import create_runner
from coterie.api.workspace import open_workspace
from coterie.tables.source import open_source

DIRECTORY, SOURCE = Path(__file__).parent, open_source("datasets/wine.csv")

renamed = coterie.cluster("datasets/wine.csv").rename(1, "Light")
(DIRECTORY / "recipe.json").write_text(renamed.recipe)
edited = renamed.split(0).rename(0, "Largest")
edited.save(DIRECTORY / "analysis.coterie")

workspace = open_workspace(coterie.Project.from_source(SOURCE), create_runner())
record_edit(workspace, workspace.get_result("clusters").rename(1, "Light"))
keep_clustering(workspace, "renamed")
record_edit(workspace, workspace.get_result("clusters").split(0))
record_edit(workspace, workspace.get_result("clusters").rename(0, "Largest"))
(DIRECTORY / "project.json").write_text(workspace.project.to_json())

results = {"renamed": renamed, "edited": edited}
expected = {name: {"labels": one.labels.tolist(), "names": one.names} for name, one in results.items()}
(DIRECTORY / "expected.json").write_text(json.dumps(expected))
