"""A model on a recording that it was not fitted to, as a new data set."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from freerun.core import Progress
from freerun.data.recording import Recording
from freerun.export.applying import (
    NothingToScore,
    apply_model,
    left_out_note,
    with_model,
    with_setup_on,
)
from freerun.export.model_file import load_model
from freerun.export.saved import SavedModel, saved_model
from freerun.export.sheets import as_csv, run_columns
from freerun.export.writing import write_files
from freerun.readers import read
from freerun.session.document import Session
from freerun_workbench.prompts import Prompts
from freerun_workbench.work.bench import Bench
from freerun_workbench.work.datasets import unused_name

Pair = tuple[SavedModel, Recording]


class Applier:
    def __init__(self, bench: Bench, prompts: Prompts) -> None:
        self._bench, self._document, self._prompts = bench, bench.document, prompts

    def ask_recording(self) -> None:
        session, key = self._document.session, self._document.selection.result

        def find(path: Path, progress: Progress) -> Pair:
            return saved_model(session, key)[0], read(path, progress)

        self._prompts.ask_which(
            "Apply the model to", "All files (*)", lambda path: self._apply(partial(find, path))
        )

    def ask_model(self) -> None:
        """Where the raw channels have roles, those stand for the model's."""
        setup = self._document.setup
        assert setup is not None
        source = setup.sources[0]
        recording = self._document.session.recordings[source.recording].only(source.table + 1)
        roles = ((), ()) if setup.steps else (setup.inputs, setup.outputs)
        self._prompts.ask_which(
            "Apply the model in",
            "Models and sessions (*.json *.h5)",
            lambda path: self._apply(
                lambda _: (load_model(path), recording), *roles, setup.sample_time
            ),
        )

    def _apply(
        self,
        find: Callable[[Progress], Pair],
        inputs: tuple[str, ...] = (),
        outputs: tuple[str, ...] = (),
        sample_time: float | None = None,
    ) -> None:
        def work(progress: Progress) -> tuple[Pair, Session | None]:
            pair = find(progress)
            try:
                given = Session(), *pair, inputs, outputs
                return pair, with_model(*given, sample_time=sample_time, progress=progress)
            except NothingToScore:
                return pair, None

        def land(outcome: tuple[Pair, Session | None]) -> None:
            (saved, recording), alone = outcome
            if alone is None:
                self._save_run(saved, recording, inputs, sample_time)
                return
            self._add(alone, recording)
            self._bench.files.saved.emit(f"Applied {saved.label}. {left_out_note(saved)}")

        self._bench.runner.submit("files", "Applying", work, land, self._bench.files.failed.emit)

    def _add(self, alone: Session, recording: Recording) -> None:
        """The session may have changed meanwhile, so the work was done apart from it."""
        session, result = self._document.session, alone.result()
        named = result.setup.replace(name=unused_name(session, result.setup.name))
        session = with_setup_on(session, named, recording)
        key, setup = list(session.datasets.items())[-1]
        self._document.add_data(
            "apply a model", session.with_result(result.replace(data=key, setup=setup))
        )
        self._bench.fitter.fitted.emit()

    def _save_run(
        self,
        saved: SavedModel,
        recording: Recording,
        inputs: tuple[str, ...],
        sample_time: float | None,
    ) -> None:
        def write(path: Path, _: Progress) -> list[Path]:
            run = apply_model(saved, recording, inputs, sample_time=sample_time)
            return write_files({path: as_csv(run_columns(run))}, overwrite=True)

        self._prompts.ask_where(
            "This recording has no outputs to score. Save the model's run",
            self._prompts.suggestion().with_name(f"{Path(recording.source).stem}_simulated.csv"),
            "CSV (*.csv)",
            lambda path: self._bench.files.export(path, partial(write, path)),
        )
