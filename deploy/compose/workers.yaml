# Adds Temporal and two workers: docker compose -f compose.yaml -f workers.yaml ... See docs/workers.md.
x-jobs: &jobs
  RAGWARD_JOBS__TEMPORAL: temporal:7233
  RAGWARD_JOBS__TLS: "false"  # on the internal network

services:
  gateway:
    environment: *jobs
    volumes: ["./docs:/docs:ro"]

  worker:
    image: ragward:0.2.0
    pull_policy: never  # the gateway's build makes it
    command: [worker, --host, 0.0.0.0, --port, "8000"]
    deploy: {replicas: 2}
    environment:
      <<: *jobs
      RAGWARD_DATABASE__URL: postgresql+psycopg://ragward:${POSTGRES_PASSWORD:?run ./new-secrets.sh}@postgres/ragward
      RAGWARD_INDEX__BACKEND: weaviate
      RAGWARD_INDEX__URL: http://weaviate:8080
      RAGWARD_INDEX__API_KEY_ENV: WEAVIATE_API_KEY
      WEAVIATE_API_KEY: ${WEAVIATE_API_KEY:?run ./new-secrets.sh}
    volumes: [workspace:/workspace, "./docs:/docs:ro"]
    networks: [default, stores]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as u; u.urlopen('http://127.0.0.1:8000/metrics')"]
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    stop_grace_period: 45s
    restart: unless-stopped
    depends_on:
      postgres: {condition: service_healthy}
      weaviate: {condition: service_healthy}
      temporal: {condition: service_healthy}

  # The development server, with no sign-in. It holds the schedules, so it keeps them in a file.
  temporal:
    image: temporalio/temporal:1.7.0
    command:
      - server
      - start-dev
      - --ip=0.0.0.0
      - --headless
      - --db-filename=/home/temporal/temporal.db
      - --dynamic-config-value=frontend.enableServerVersionCheck=false
    volumes: [temporal:/home/temporal]
    networks: [stores]
    healthcheck:
      test: [CMD, temporal, operator, cluster, health, "--address=127.0.0.1:7233"]
      interval: 5s
      retries: 24
    restart: unless-stopped

volumes:
  temporal:
