# From the root of the repository:
#
#     docker build -t orrery -f docker/Dockerfile .
#     docker run --rm -p 7777:7777 orrery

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
        libjansson4 libmsgpackc2 libssl3 libuv1 libwslay1 libxxhash0 \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home --shell /usr/sbin/nologin orrery
COPY --from=build /source/build/bin/orrery /source/build/bin/orreryctl /usr/local/bin/

# The home folder holds the generated admin token, where `docker exec ... orreryctl` finds it.
USER 10001:10001
WORKDIR /home/orrery
ENV HOME=/home/orrery ORRERY_LISTEN=0.0.0.0:7777
EXPOSE 7777
ENTRYPOINT ["orrery"]
CMD ["serve", "swarm"]
