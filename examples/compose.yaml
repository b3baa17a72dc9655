# UNTESTED: no container runtime was at hand when this was written. docs/fleet.md has the commands that were run.
#
# PostgreSQL, Temporal's development server, and three workers that share one read-only clone:
#   BELAY=/path/to/belay CLONE=/path/to/clone PGPASSWORD=... docker compose -f examples/compose.yaml up
# Then, on the host, with the same PGPASSWORD and `store: postgres://belay@127.0.0.1/belay`: belay queue add TASK.md
name: belay

services:
  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: belay
      POSTGRES_PASSWORD: ${PGPASSWORD:?}
    ports: ["127.0.0.1:5432:5432"]
    volumes: ["journal:/var/lib/postgresql/data"]
    healthcheck:
      test: pg_isready -h 127.0.0.1 -U belay
      interval: 2s

  # It needs no volume: workers offer every open run again.
  temporal:
    image: temporalio/temporal
    command: server start-dev --headless --ip 0.0.0.0
    healthcheck:
      test: temporal operator cluster health
      interval: 2s

  worker:
    build:
      context: ${BELAY:?}
      # Add the toolchains that your project's checks need.
      dockerfile_inline: |
        FROM node:22-bookworm
        RUN apt-get update && apt-get install -y --no-install-recommends bubblewrap
        RUN git config --system --add safe.directory /clone
        COPY . /belay
        RUN cd /belay && npm ci && mkdir /state && chown node /state
        USER node
    command: node /belay/dist/cli.js work --concurrency 2
    working_dir: /clone
    init: true
    restart: on-failure
    deploy: { replicas: 3 }
    environment:
      BELAY_HOME: /state
      PGPASSWORD: ${PGPASSWORD:?}
      ANTHROPIC_API_KEY:
      OPENAI_API_KEY:
    configs: [{ source: settings, target: /state/config.yaml }]
    volumes: ["${CLONE:?}:/clone:ro"]
    # bubblewrap makes namespaces and mounts /proc, which Docker forbids by default.
    security_opt: [seccomp=unconfined, apparmor=unconfined, systempaths=unconfined]
    depends_on:
      postgres: { condition: service_healthy }
      temporal: { condition: service_healthy }

configs:
  settings:
    content: |
      store: postgres://belay@postgres/belay
      temporal: temporal:7233

volumes:
  journal:
