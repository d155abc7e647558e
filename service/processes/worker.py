"""One RQ worker."""

from datetime import timedelta

from service.processes.priority import give_way_to_the_api
from service.processes.wiring import connect
from service.settings import read_settings
from worker.process import work
from worker.run import WorkerLimits


def main(announce_compiling: bool = True) -> None:
    settings = read_settings()
    retention = timedelta(days=settings.retention_days) if settings.retention_days else None
    store, queue = connect(settings, announce_compiling)
    give_way_to_the_api()  # Only now, because an API process may be waiting for this one to compile.
    work(store, queue, WorkerLimits(settings.worker_memory, settings.max_job_seconds, retention))


if __name__ == "__main__":
    main(announce_compiling=False)  # Under the supervisor, the API says it.
