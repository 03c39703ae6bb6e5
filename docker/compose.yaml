# docker compose -f docker/compose.yaml up
name: tuplock

services:
  tuplock:
    build:
      context: ..
      dockerfile: docker/Dockerfile
    image: tuplock
    # tuplock asks for no password, so only this machine may reach it.
    ports:
      - "127.0.0.1:${TUPLOCK_PORT:-5432}:5432"
    init: true
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
