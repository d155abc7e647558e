"""Mixed jobs under random kills. Fails if an accepted job is lost, ends twice, or leaves anything broken behind."""

import argparse
import random
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from itertools import islice
from pathlib import Path

import httpx
import psutil

from tests.backends import RedisServer
from tests.jobs import ENDLESS, SMALL, noise
from tests.processes import Server, eventually

CALLERS, JOBS_BETWEEN_BLOWS = 6, 10
# How often each kind of job comes, and how it ends. Any may also be cut short three times.
KINDS = {"inline": 40, "dataset": 15, "slow": 5, "refit": 10, "predict": 15, "bad": 10, "canceled": 5}
ENDS = {"bad": "failed", "canceled": "canceled"}
BLOWS = {"worker": 6, "API": 2, "worker, gently": 1, "Redis": 2, "Redis's data": 2, "everything": 1}


class Soak:
    def __init__(self, folder, redis, deadline):
        self.folder, self.redis, self.deadline = folder, redis, deadline
        self.start()

    def start(self):
        self.server = Server(self.folder, workers=2, redis_url=self.redis.url, lease_seconds=2)

    def prepare(self):
        self.dataset = {"dataset_id": self.server.upload(noise(5000, 8))["id"]}
        self.model_id = self.server.fit(**self.dataset, k=5, name="first")["id"]
        self.http = httpx.Client(timeout=10, trust_env=False)

    def call(self, method, path, **arguments):
        """Tries until there is an answer, as a careful caller would. Any error but a 503 fails the soak."""
        while time.monotonic() < self.deadline:
            with suppress(httpx.TransportError):
                answer = self.http.request(method, self.server.url + path, **arguments)
                if answer.status_code != 503:
                    return answer.raise_for_status().json()
            time.sleep(0.1)
        raise TimeoutError(f"out of time at {method} {path}")

    def see_through(self, number, kind):
        """The job, as it was when first seen to have ended."""
        bodies = {
            "inline": SMALL,
            "dataset": self.dataset | {"k": {"max": 5}},
            "slow": self.dataset | {"k": 60, "restarts": 20},
            "refit": self.dataset | {"previous_model": self.model_id},
            "predict": self.dataset,
            "bad": {"data": [1, 1, 1], "k": 2},
            "canceled": self.dataset | ENDLESS,
        }
        path = f"/v1/models/{self.model_id}/predictions" if kind == "predict" else "/v1/jobs"
        job = self.call(
            "POST", path, json=bodies[kind] | {"name": str(number)}, headers={"Idempotency-Key": str(number)}
        )
        if kind == "canceled":
            self.call("GET", f"/v1/jobs/{job['id']}", headers={"Prefer": "wait=0.5"})
            self.call("POST", f"/v1/jobs/{job['id']}/cancel")
        while not job["finished_at"]:
            job = self.call("GET", f"/v1/jobs/{job['id']}", headers={"Prefer": "wait=5"})
        return job

    def strike(self, blow, chance):
        if blow == "Redis's data":
            self.redis.empty()
        elif blow in ("Redis", "everything"):
            self.redis.process.kill()
            if blow == "everything":
                self.server.kill()
            time.sleep(chance.random())
            self.redis.start()
            if blow == "everything":
                self.start()
        elif victims := self.server.children("processes.api" if blow == "API" else "processes.worker"):
            victim = chance.choice(victims)
            with suppress(psutil.NoSuchProcess):
                victim.terminate() if blow == "worker, gently" else victim.kill()

    def listed(self, kind):
        page = {"next": None}
        while True:
            page = self.server.get(f"/v1/{kind}", limit=200, **({"cursor": page["next"]} if page["next"] else {}))
            yield from (item for item in page["items"] if item["name"] != "first")
            if not page["next"]:
                return

    def check(self, kinds, jobs):
        server, store = self.server, self.folder / "store"
        eventually(lambda: not list(store.glob("open/*/*")))
        stored = sorted(self.listed("jobs"), key=lambda job: int(job["name"]))
        assert [job["id"] for job in stored] == [job["id"] for job in jobs], "a job is lost or doubled"
        for kind, job, later in zip(kinds, jobs, stored, strict=True):
            assert later == job, f"a job changed after its end, from {job} to {later}"
            cut_short = job["error"] and job["error"]["code"] == "too_many_attempts"
            assert cut_short or job["status"] == ENDS.get(kind, "succeeded"), job
        succeeded = [job for job in jobs if job["status"] == "succeeded"]
        made = sorted(job["model_id"] for job in succeeded if job["kind"] == "fit")
        assert sorted(model["id"] for model in self.listed("models")) == made, "a job made no model, or two"
        results = {kind: set() for kind in KINDS}
        for job in succeeded:
            results[kinds[int(job["name"])]].add(tuple(server.get(f"/v1/jobs/{job['id']}/labels")["labels"]))
        assert all(len(labels) <= 1 for labels in results.values()), "equal requests gave different labels"
        assert max(Counter(entry["job_id"] for entry in server.events("job ended")).values()) == 1, "a job ended twice"
        assert not server.events("unexpected fault") + server.events("job crashed")


def main():
    parser = argparse.ArgumentParser(prog="scripts/soak", description=__doc__)
    parser.add_argument("--jobs", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--seconds", type=float, default=900, help="give up after this long")
    given = parser.parse_args()
    chance, started, blows = random.Random(given.seed), time.monotonic(), Counter()
    kinds = chance.choices(list(KINDS), list(KINDS.values()), k=given.jobs)
    with tempfile.TemporaryDirectory() as folder, RedisServer(Path(folder)) as redis:
        soak, callers = Soak(Path(folder), redis, started + given.seconds), ThreadPoolExecutor(CALLERS)
        try:
            soak.prepare()
            calls = [callers.submit(soak.see_through, number, kind) for number, kind in enumerate(kinds)]
            ends = as_completed(calls)  # Blows go by progress, so that a quick machine gets as many.
            for call in islice(ends, 0, None, JOBS_BETWEEN_BLOWS):
                call.result()
                time.sleep(chance.random() / 10)
                [blow] = chance.choices(list(BLOWS), list(BLOWS.values()))
                soak.strike(blow, chance)
                blows[blow] += 1
            jobs = [call.result() for call in calls]
            eventually(lambda: soak.server.http.get("/readyz").is_success, 60)
            soak.check(kinds, jobs)
        finally:
            soak.deadline = 0
            callers.shutdown(cancel_futures=True)
            soak.server.kill()
    print(f"{len(jobs):,} jobs in {time.monotonic() - started:.0f} s. None was lost, and none ended twice.")
    print("Blows:", dict(blows))
    print("Ends:", dict(Counter(job["error"]["code"] if job["error"] else job["status"] for job in jobs)))
    print("Attempts:", dict(sorted(Counter(job["attempts"] for job in jobs).items())))


if __name__ == "__main__":
    main()
