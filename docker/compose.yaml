# docker compose -f docker/compose.yaml up
name: tuplock

services:
  tuplock:
    build:
      context: ..
      dockerfile: docker/Dockerfile
    image: tuplock
    environment:
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-postgres}
      TUPLOCK_DATA_DIR: /var/lib/tuplock
    # The default password is no secret, so only this machine may reach it.
    ports:
      - "127.0.0.1:${TUPLOCK_PORT:-5432}:5432"
    volumes:
      - data:/var/lib/tuplock
    init: true
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

volumes:
  data:
