# Needs POSTGRES_PASSWORD in a .env file beside it. See docs/deploying.md.
name: tiebreak

x-tiebreak: &tiebreak
  build: .
  init: true
  restart: unless-stopped
  # Any setting, and the search engines and models that may be called, with their keys.
  env_file: [{path: .env, required: false}, {path: servers.env, required: false}]
  environment:
    DATABASE_URL: postgresql://tiebreak@postgres/tiebreak
    PGPASSWORD: &password ${POSTGRES_PASSWORD:?Put POSTGRES_PASSWORD in .env}
    REDIS_URL: redis://redis:6379/0
    TIEBREAK_DATA_DIR: /data
    TIEBREAK_PUBLIC_URL: ${TIEBREAK_PUBLIC_URL:-}
    TIEBREAK_TIME_ZONE: ${TIEBREAK_TIME_ZONE:-UTC}
  volumes:
    - data:/data

x-background: &background
  <<: *tiebreak
  depends_on:
    web: {condition: service_healthy}
    redis: {condition: service_healthy}
  healthcheck:
    test: [CMD, tiebreak, ping]
    interval: 60s
    timeout: 20s
    start_period: 30s

services:
  web:
    <<: *tiebreak
    command: [tiebreak, serve, --no-worker, --host, 0.0.0.0, --port, "8000"]
    ports:
      - 127.0.0.1:${TIEBREAK_PORT:-8000}:8000
    depends_on:
      postgres: {condition: service_healthy}
    healthcheck:
      test: [CMD, curl, --fail, --silent, "http://127.0.0.1:8000/readyz"]
      interval: 10s
      start_period: 60s

  short-worker:
    <<: *background
    command: [tiebreak, worker, --lane, short]

  long-worker:
    <<: *background
    command: [tiebreak, worker, --lane, long, --jobs, "1"]
    deploy:
      replicas: 2

  scheduler:
    <<: *background
    command: [tiebreak, scheduler]

  postgres:
    image: postgres:17
    # Parallel queries outgrow Docker's 64 MB.
    shm_size: 1gb
    restart: unless-stopped
    environment:
      POSTGRES_USER: tiebreak
      POSTGRES_PASSWORD: *password
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, tiebreak]
      interval: 5s
      start_period: 30s

  # Holds only job ids, which the scheduler sends again if they are lost, so it keeps nothing on disk.
  redis:
    image: redis:8
    restart: unless-stopped
    command: [redis-server, --save, ""]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

volumes:
  data:
  postgres:
