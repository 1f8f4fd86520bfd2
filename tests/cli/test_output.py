from fair_envs.cli.output import new_table, print_table


def test_no_cell_is_cut_or_padded_beside_an_empty_column(capsys):
    table = new_table("task", "regret", "")
    table.add_row("secretary/interval" * 8, "1,361,464", "")
    print_table(table)
    row = capsys.readouterr().out.splitlines()[-1]
    assert row.split() == ["secretary/interval" * 8, "1,361,464"]
    assert len(row) < 170
