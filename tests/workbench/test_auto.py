def test_the_main_button_fills_the_table_and_selects_its_choice(ready):
    ready.act("Auto-identify")
    ready.settle()
    results = ready.document.session.results
    chosen = results[ready.document.selection.result]
    assert chosen.method.kind == "auto"
    assert len({id(result.fit.model) for result in results.values()}) == len(ready.table()) > 1
    assert "held-out parts" in ready.window.results.details.toPlainText()


def test_cancel_keeps_the_best_so_far(ready):
    ready.bench.fitter.fitted.connect(ready.window.escape)
    ready.act("Auto-identify")
    ready.settle()
    (kept,) = ready.document.session.results.values()
    assert kept.method.kind == "arx"
    assert kept.scores.fit_percent[0] > 50
