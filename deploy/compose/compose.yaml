# The production back ends on one machine, published on its loopback only. See docs/deployment.md.
name: ragward

services:
  gateway:
    image: ragward:0.2.0
    build: {context: ../.., dockerfile: deploy/Dockerfile}
    # The gateway and the browser must reach the issuer at one URL, and plain http is accepted only on
    # loopback. So the gateway shares Keycloak's network, and its port is published there.
    network_mode: service:keycloak
    environment:
      RAGWARD_SERVER__PUBLIC_URL: http://127.0.0.1:8000
      RAGWARD_DATABASE__URL: postgresql+psycopg://ragward:${POSTGRES_PASSWORD:?run ./new-secrets.sh}@postgres/ragward
      RAGWARD_INDEX__BACKEND: weaviate
      RAGWARD_INDEX__URL: http://weaviate:8080
      RAGWARD_INDEX__API_KEY_ENV: WEAVIATE_API_KEY
      RAGWARD_OIDC__PROFILE: keycloak
      RAGWARD_OIDC__ISSUER: http://127.0.0.1:8081/realms/ragward
      RAGWARD_OIDC__AUDIENCE: ragward
      RAGWARD_OIDC__REQUIRED_SCOPE: ask
      RAGWARD_OIDC__CLIENT_ID: ragward-web
      RAGWARD_OIDC__CLIENT_SECRET_ENV: OIDC_CLIENT_SECRET
      WEAVIATE_API_KEY: ${WEAVIATE_API_KEY:?run ./new-secrets.sh}
      OIDC_CLIENT_SECRET: ${OIDC_CLIENT_SECRET:?run ./new-secrets.sh}
    volumes: [workspace:/workspace]
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    stop_grace_period: 45s
    restart: unless-stopped
    depends_on:
      postgres: {condition: service_healthy}
      weaviate: {condition: service_healthy}
      keycloak: {condition: service_started}

  postgres:
    image: postgres:18
    environment:
      POSTGRES_USER: ragward
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run ./new-secrets.sh}
    volumes: [postgres:/var/lib/postgresql]
    networks: [stores]
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=ragward]
      interval: 5s
      retries: 24
    restart: unless-stopped

  weaviate:
    image: semitechnologies/weaviate:1.38.11
    environment:
      PERSISTENCE_DATA_PATH: /var/lib/weaviate
      CLUSTER_HOSTNAME: node1
      CLUSTER_BASIC_AUTH_USERNAME: cluster
      CLUSTER_BASIC_AUTH_PASSWORD: ${WEAVIATE_CLUSTER_PASSWORD:?run ./new-secrets.sh}
      AUTHENTICATION_ANONYMOUS_ACCESS_ENABLED: "false"
      AUTHENTICATION_APIKEY_ENABLED: "true"
      AUTHENTICATION_APIKEY_USERS: ragward
      AUTHENTICATION_APIKEY_ALLOWED_KEYS: ${WEAVIATE_API_KEY:?run ./new-secrets.sh}
      AUTOSCHEMA_ENABLED: "false"
      API_BASED_MODULES_DISABLED: "true"
      DISABLE_TELEMETRY: "true"
      GO_PROFILING_DISABLE: "true"
    volumes: [weaviate:/var/lib/weaviate]
    networks: [stores]
    healthcheck:
      test: [CMD, wget, -q, --spider, "http://127.0.0.1:8080/v1/.well-known/ready"]
      interval: 5s
      retries: 60
    restart: unless-stopped

  # In development mode, with a sample realm. Use your organisation's provider for real documents.
  keycloak:
    image: keycloak/keycloak:26.7.3
    command: [start-dev, --import-realm, --http-port=8081, --hostname=http://127.0.0.1:8081]
    environment:
      KC_BOOTSTRAP_ADMIN_USERNAME: admin
      KC_BOOTSTRAP_ADMIN_PASSWORD: ${KEYCLOAK_ADMIN_PASSWORD:?run ./new-secrets.sh}
      OIDC_CLIENT_SECRET: ${OIDC_CLIENT_SECRET:?run ./new-secrets.sh}
      INDEXER_SECRET: ${INDEXER_SECRET:?run ./new-secrets.sh}
      ALICE_PASSWORD: ${ALICE_PASSWORD:?run ./new-secrets.sh}
      CARL_PASSWORD: ${CARL_PASSWORD:?run ./new-secrets.sh}
      HANA_PASSWORD: ${HANA_PASSWORD:?run ./new-secrets.sh}
      OLGA_PASSWORD: ${OLGA_PASSWORD:?run ./new-secrets.sh}
    volumes:
      - keycloak:/opt/keycloak/data
      - ./ragward-realm.json:/opt/keycloak/data/import/ragward-realm.json:ro
    ports: ["127.0.0.1:8000:8000", "127.0.0.1:8081:8081"]
    networks:
      default: {aliases: [gateway]}
      stores: {}
    restart: unless-stopped

  prometheus:
    image: prom/prometheus:v3.5.0
    volumes:
      - prometheus:/prometheus
      - ./prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ../monitoring:/etc/prometheus/monitoring:ro
    restart: unless-stopped

  grafana:
    image: grafana/grafana:12.1.0
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_ADMIN_PASSWORD:?run ./new-secrets.sh}
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
    volumes:
      - grafana:/var/lib/grafana
      - ./grafana-datasource.yml:/etc/grafana/provisioning/datasources/prometheus.yml:ro
      - ./grafana-dashboards.yml:/etc/grafana/provisioning/dashboards/ragward.yml:ro
      - ../monitoring:/etc/grafana/monitoring:ro
    ports: ["127.0.0.1:3000:3000"]
    restart: unless-stopped

networks:
  stores: {internal: true}

volumes:
  workspace:
  postgres:
  weaviate:
  keycloak:
  prometheus:
  grafana:
