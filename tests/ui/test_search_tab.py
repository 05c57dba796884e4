from tests.ui.driving import click, drop, type_in, visit


def test_a_search_is_stopped_resumed_and_applied(window, state, shapes, qtbot, settle, messages):
    drop(window, shapes)
    settle()
    tab = visit(window, "train").show_tab("Search")
    type_in(tab.grids["epochs"], "two")
    assert "epochs" in messages[-1].text and tab.grids["epochs"].text() == "5, 10, 15, 20"
    for name, text in {"learning_rates": "1e-2, 0.001", "batch_sizes": "8", "epochs": "3"}.items():
        type_in(tab.grids[name], text)

    def stop_at_second_trial():
        if len(state.searcher.trials) == 2:
            state.searcher.changed.disconnect(stop_at_second_trial)
            click(tab.start)

    state.searcher.changed.connect(stop_at_second_trial)
    click(tab.start)
    settle()
    [first] = state.searcher.trials
    assert tab.start.text() == "Resume"
    click(tab.start)
    settle()
    search = state.searcher.search
    assert search.is_complete and search.trials[0] == first
    assert tab.table.topLevelItemCount() == 2 and tab.winner.text().startswith("Best: ")
    click(tab.apply)
    training = state.draft.study.training
    assert (training.learning_rate, training.epochs) == (search.best.schedule.learning_rate, 3)
