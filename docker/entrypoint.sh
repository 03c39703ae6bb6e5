#!/bin/sh
# Runs its arguments, with the data where the `postgres` image would keep it. With no such place, it stays in memory.
set -eu
if [ -z "${TUPLOCK_DATA_DIR:-}" ]; then
  if [ -n "${PGDATA:-}" ]; then
    export TUPLOCK_DATA_DIR="$PGDATA"
  elif mountpoint -q /var/lib/postgresql/data; then
    export TUPLOCK_DATA_DIR=/var/lib/postgresql/data
  elif mountpoint -q /var/lib/postgresql; then
    export TUPLOCK_DATA_DIR=/var/lib/postgresql/18/docker
  fi
fi
exec "$@"
