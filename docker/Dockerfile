# From the root of the repository:
#
#     docker build -t orrery -f docker/Dockerfile .
#     docker run --rm -p 7777:7777 orrery
#     docker run --rm -p 7777:7777 orrery serve /usr/local/share/orrery/examples/survival

FROM debian:bookworm-slim AS build
WORKDIR /source
COPY . .
# This installs Node too, for the inspector. A build that has gone on without it must not pass.
RUN ./dev build \
    && grep -q inspector.js build/bin/orrery \
    && strip build/bin/orrery build/bin/orreryctl

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends \
        ca-certificates libcsv3 libcurl4 libexpat1 libinih1 libjansson4 libmsgpackc2 libnats3.4 \
        libssl3 liburing2 libuv1 libwslay1 libxxhash0 libzstd1 zlib1g \
    && apt-get clean \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --no-create-home --shell /usr/sbin/nologin orrery \
    && install -d -o orrery -g orrery /data /game
COPY --from=build /source/build/bin/orrery /source/build/bin/orreryctl /usr/local/bin/
COPY docker/orrery-health /usr/local/bin/
COPY examples /usr/local/share/orrery/examples

USER 10001:10001
WORKDIR /data
VOLUME /data /game
# A generated admin token goes to /tmp/orrery, where `docker exec ... orreryctl` finds it.
ENV ORRERY_LISTEN=0.0.0.0:7777 ORRERY_DATA=/data XDG_STATE_HOME=/tmp
EXPOSE 7777
HEALTHCHECK --interval=10s --timeout=5s --start-period=10s CMD ["orrery-health"]
ENTRYPOINT ["orrery"]
CMD ["serve"]
