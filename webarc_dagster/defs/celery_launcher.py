"""Dagster's Celery launcher, but a run that someone terminates is not retried."""

from dagster_celery.launcher import CeleryRunLauncher


class CancelingCeleryRunLauncher(CeleryRunLauncher):
    def terminate(self, run_id: str) -> bool:
        # The stock class only sends the signal, so Dagster would mark the run as failed.
        if (run := self._instance.get_run_by_id(run_id)) and not run.is_finished:
            self._instance.report_run_canceling(run)
        return bool(super().terminate(run_id))
