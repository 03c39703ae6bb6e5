# Build from the repository's root: docker build -f docker/Dockerfile -t tuplock .
FROM rust:1.95-slim-bookworm AS build
WORKDIR /src
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry \
    --mount=type=cache,target=/src/target \
    cargo build --release --locked -p tuplock && cp target/release/tuplock /tuplock

FROM debian:bookworm-slim
COPY --from=build /tuplock /usr/local/bin/tuplock
COPY docker/entrypoint.sh /usr/local/bin/
# A named volume takes its owner from the folder that it is mounted on.
RUN mkdir /docker-entrypoint-initdb.d \
    && install -d -o 65534 -g 65534 -m 700 /var/lib/tuplock /var/lib/postgresql /var/lib/postgresql/data
USER 65534:65534
EXPOSE 5432
# It needs POSTGRES_PASSWORD, or POSTGRES_HOST_AUTH_METHOD=trust. PGDATA or TUPLOCK_DATA_DIR keeps the data.
# Arguments add to these, so that `postgres -c name=value` works as with the `postgres` image.
ENTRYPOINT ["entrypoint.sh", "tuplock", "serve", "--host", "0.0.0.0", "--init", "/docker-entrypoint-initdb.d"]
