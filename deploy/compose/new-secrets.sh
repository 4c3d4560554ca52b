#!/bin/sh
# Writes a random value for each secret of compose.yaml into .env beside it. An existing .env is kept.
set -euC
cd "$(dirname "$0")"
umask 077
for name in POSTGRES_PASSWORD WEAVIATE_API_KEY WEAVIATE_CLUSTER_PASSWORD OIDC_CLIENT_SECRET \
    KEYCLOAK_ADMIN_PASSWORD GRAFANA_ADMIN_PASSWORD ALICE_PASSWORD HANA_PASSWORD OLGA_PASSWORD; do
    echo "$name=$(od -An -N24 -tx1 /dev/urandom | tr -d ' \n')"
done > .env
