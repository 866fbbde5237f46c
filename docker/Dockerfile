# Two targets, `learner` (with the `landfall` command) and `worker`. `make images` builds both.

FROM docker.io/library/debian:bookworm-slim AS build
# Debian keeps only the newest version of a package, so a pin would soon fail.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install --yes --no-install-recommends binutils ca-certificates curl make \
    && rm -rf /var/lib/apt/lists/*
WORKDIR /src
COPY environment.yml Makefile ./
COPY scripts/create_env.sh scripts/
RUN make env
COPY . .
ARG COMMIT=unknown
RUN --mount=type=cache,id=landfall-ccache,target=/root/.cache/landfall/ccache \
    make CMAKE_ARGS="-DLANDFALL_TESTS=OFF -DLANDFALL_COMMIT=$COMMIT" \
    && make install-built COMPONENT=worker PREFIX=/worker

FROM build AS build-learner
# `cpu` or `cuda`.
ARG LIBTORCH=cpu
# The environment for CUDA and its packages take many gigabytes, so they are kept out of the layer.
RUN make install-built COMPONENT=learner PREFIX=/learner \
    && make install-built COMPONENT=runtime PREFIX=/learner \
    && make "install-libtorch-$LIBTORCH" PREFIX=/learner \
    && rm -rf /root/.cache /root/.local

FROM docker.io/library/debian:bookworm-slim AS runtime
RUN useradd --uid 10001 --user-group --no-create-home --no-log-init landfall
COPY docker/landfall-health /usr/local/bin/
ENV LANDFALL_METRICS=0.0.0.0:9447
EXPOSE 9447
HEALTHCHECK --interval=10s --timeout=5s --start-period=30s CMD ["landfall-health"]

FROM runtime AS worker
COPY --from=build /worker /usr/local
USER 10001:10001
ENTRYPOINT ["landfall-worker"]

FROM runtime AS learner
COPY --from=build-learner /learner /usr/local
COPY docker/landfall-secrets /usr/local/bin/
# A new volume takes its owner from the folder that it covers.
RUN install -d -o landfall -g landfall /data /secrets/learner /secrets/worker /secrets/user /secrets/grafana
ENV LANDFALL_LISTEN=0.0.0.0:7447 LANDFALL_DATA_DIR=/data
EXPOSE 7447
USER 10001:10001
ENTRYPOINT ["landfall-learner"]
