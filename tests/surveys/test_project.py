import coterie
from coterie.api.inputs import create_runner
from coterie.api.reduction.project_scales import rename_scale, set_scale_columns
from coterie.api.workspace import open_workspace
from coterie.tables.source import open_source


def test_score_columns_follow_a_rename_and_are_removed_whole(survey):
    project = coterie.Project.from_source(open_source(survey))

    def open_project():
        workspace = open_workspace(project, create_runner(), "suggested")
        return workspace, workspace.get_result("map").factors

    table_step = project.table
    set_scale_columns(*open_project())
    workspace, factors = open_project()
    rename_scale(workspace, factors, factors.names.index("A scale"), "Calm")
    workspace, factors = open_project()
    assert sorted(workspace.prepared_features.sources) == ["B scale", "C scale", "Calm"]
    assert len(factors.loadings) == 12
    set_scale_columns(workspace, None)
    assert (project.table, project.preparation) == (table_step, {})
