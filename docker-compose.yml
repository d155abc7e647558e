# scripts/write-env
# docker compose up --build --wait --scale worker=2
name: centroidal

x-centroidal: &centroidal
  build: .
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  env_file: # Any other CENTROIDAL_ setting can go there too.
    - path: .env
      required: false
  environment:
    CENTROIDAL_API_KEYS: ${CENTROIDAL_API_KEYS:?run scripts/write-env}
    CENTROIDAL_REDIS_URL: redis://:${REDIS_PASSWORD:?run scripts/write-env}@redis:6379/0
  volumes:
    - store:/var/lib/centroidal
  depends_on:
    redis:
      condition: service_healthy

x-checked: &checked
  interval: 5s
  timeout: 5s
  retries: 3
  start_period: 3m # Enough for the kernels to compile.

services:
  api:
    <<: *centroidal
    command: [serve, --host, 0.0.0.0, --port, "8000", --workers, "0"]
    ports:
      - ${PUBLISH_AT:-127.0.0.1:8000}:8000
    healthcheck: # A job submitted now would run.
      <<: *checked
      test: [CMD, python, -c, "from urllib.request import urlopen; urlopen('http://127.0.0.1:8000/readyz')"]

  worker:
    <<: *centroidal
    command: [worker]
    healthcheck: # This container reaches the queue. A worker that dies ends its container.
      <<: *checked
      test: [CMD, python, -c, "import os, redis; redis.from_url(os.environ['CENTROIDAL_REDIS_URL']).ping()"]

  redis: # It keeps nothing on disk, because the store is the truth.
    image: redis:7.2-alpine
    restart: unless-stopped
    command: [redis-server, --port, "6379", --save, "", --requirepass, "${REDIS_PASSWORD:?run scripts/write-env}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?run scripts/write-env}
    healthcheck:
      <<: *checked
      test: [CMD-SHELL, "redis-cli -p 6379 ping | grep -q PONG"]

volumes:
  store:
