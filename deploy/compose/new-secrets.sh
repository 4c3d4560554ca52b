#!/bin/sh
# Gives each secret of compose.yaml a random value in .env beside it. Values that .env has are kept.
set -eu
cd "$(dirname "$0")"
umask 077
touch .env
missing=$(grep -o '\${[A-Z_]*:?' compose.yaml | tr -d '${:?' | sort -u | while read -r name; do
    grep -q "^$name=" .env || echo "$name"
done)
[ -n "$missing" ] || { echo ".env has every secret already." >&2; exit 1; }
[ -z "$(tail -c 1 .env)" ] || echo >> .env
for name in $missing; do
    echo "$name=$(od -An -N24 -tx1 /dev/urandom | tr -d ' \n')"
done >> .env
