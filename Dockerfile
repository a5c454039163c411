FROM rust:1.95-trixie AS build
WORKDIR /src
COPY . .
# The static build is for plugin sidecars, whose images may have any C library or none.
RUN --mount=type=cache,target=/usr/local/cargo/registry --mount=type=cache,target=/src/target \
    host="$(rustc --print host-tuple)" \
    && cargo build --release --locked --package argosy \
    && RUSTFLAGS="-C target-feature=+crt-static" \
        cargo build --release --locked --package argosy --target "$host" \
    && install -D target/release/argosy /out/bin/argosy \
    && install -D "target/$host/release/argosy" /out/libexec/argosy-static

# The same builds of Helm and Kustomize that the tests run.
FROM mambaorg/micromamba:2.3.2 AS tools
SHELL ["/bin/bash", "-o", "pipefail", "-c"]
COPY tests/tools/pinned.txt /tmp/pinned.txt
RUN grep -oE '^(kubernetes-helm|kustomize)=[^ ]+' /tmp/pinned.txt \
    | xargs micromamba create --yes --prefix /tmp/tools --channel conda-forge

FROM debian:trixie-slim
# Debian serves only the current version of each package, so pins would break the build.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install --yes --no-install-recommends \
        ca-certificates connect-proxy git git-lfs gpg gpg-agent gpgv openssh-client tini \
    && rm -rf /var/lib/apt/lists/* \
    && groupadd --non-unique --gid 999 argosy \
    && useradd --no-log-init --non-unique --uid 999 --gid 999 --home-dir /tmp argosy
COPY --from=tools /tmp/tools/bin/helm /tmp/tools/bin/kustomize /usr/local/bin/
COPY --from=build /out/ /usr/local/
USER 999:999
EXPOSE 8080 8082
# tini reaps what git and ssh leave behind.
ENTRYPOINT ["tini", "--", "argosy"]
CMD ["run"]
