"""Every setting, read once from CENTROIDAL_* variables and passed down."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import urlsplit

import platformdirs
import psutil
from pydantic import ByteSize, Field, PositiveFloat, PositiveInt, ValidationError, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from store import TENANT_NAME

Size = Annotated[ByteSize, Field(gt=0)]


def _memory_in_reach() -> int:
    memory = int(psutil.virtual_memory().total)
    for name in ("memory.max", "memory/memory.limit_in_bytes"):  # A container's limit: cgroup v2, then v1.
        with suppress(OSError, ValueError):
            memory = min(memory, int(Path("/sys/fs/cgroup", name).read_text()))
    return memory


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="CENTROIDAL_", env_ignore_empty=True, frozen=True)

    store: str = platformdirs.user_data_dir("centroidal")
    redis_url: str | None = Field(None, pattern="^(redis|rediss|unix)://", repr=False)
    api_keys: Annotated[dict[str, str], NoDecode] = Field({}, repr=False)  # The tenant of each key.
    threads: PositiveInt | None = None
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    retention_days: float | None = Field(None, gt=0, le=36_500)
    lease_seconds: float = Field(6, ge=1, le=3600)

    max_upload_bytes: Size = ByteSize(16 << 30)
    max_unpacked_bytes: Size = ByteSize(32 << 30)
    max_json_bytes: Size = ByteSize(256 << 20)
    max_json_depth: PositiveInt = 16
    max_rows: PositiveInt = 100_000_000
    max_columns: PositiveInt = 10_000
    max_k: PositiveInt = 10_000
    max_k_range: PositiveInt = 200
    max_restarts: PositiveInt = 1000
    max_predict_rows: PositiveInt = 1_000_000
    max_queued_jobs: PositiveInt = 2000
    max_job_seconds: PositiveFloat = 6 * 3600
    worker_memory: Size = Field(default_factory=lambda: ByteSize(_memory_in_reach() * 0.8))

    @field_validator("api_keys", mode="before")
    @classmethod
    def _split_keys(cls, text: object) -> object:
        if not isinstance(text, str):
            return text
        pairs = [pair.strip().partition(":") for pair in text.split(",")]
        if not all(TENANT_NAME.fullmatch(tenant) and re.fullmatch("[!-~]+", key) for tenant, _, key in pairs):
            raise ValueError("write tenant:key,tenant:key, naming each tenant with letters, digits, - and _")
        if len({key for _, _, key in pairs}) < len(pairs):
            raise ValueError("a key appears twice")
        if len({tenant.lower() for tenant, _, _ in pairs}) < len({tenant for tenant, _, _ in pairs}):
            raise ValueError("two tenants differ only in case, which some disks don't tell apart")
        return {key: tenant for tenant, _, key in pairs}

    @field_validator("redis_url")
    @classmethod
    def _check_url(cls, url: str | None) -> str | None:
        """The Redis client's own complaint would quote part of the password."""
        try:
            _ = urlsplit(url or "").port
        except ValueError:
            raise ValueError("write redis://:password@host:port/0, with the password percent-encoded") from None
        return url


def read_settings() -> Settings:
    """Exits on a bad setting. The message never holds the value, which may be a secret."""
    try:
        return Settings()
    except ValidationError as error:
        faults = (f"CENTROIDAL_{str(fault['loc'][0]).upper()}: {fault['msg']}" for fault in error.errors())
        raise SystemExit("\n".join(faults).replace("Value error, ", "")) from None
