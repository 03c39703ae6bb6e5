# Build from the repository's root: docker build -f docker/Dockerfile -t tuplock .
FROM rust:1.95-slim-bookworm AS build
WORKDIR /src
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry \
    --mount=type=cache,target=/src/target \
    cargo build --release --locked -p tuplock && cp target/release/tuplock /tuplock

FROM debian:bookworm-slim
COPY --from=build /tuplock /usr/local/bin/tuplock
USER 65534:65534
EXPOSE 5432
ENTRYPOINT ["tuplock"]
CMD ["serve", "--host", "0.0.0.0", "--port", "5432", "--trust"]
