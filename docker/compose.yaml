# A server on port 7777, and Prometheus on 127.0.0.1:9090:
#
#     docker compose -f docker/compose.yaml up --build
#
# GAME is the folder of a Lua game, from this file's folder or from the root.
name: orrery

services:
  orrery:
    build:
      context: ..
      dockerfile: docker/Dockerfile
    image: orrery
    command: [serve, /game]
    environment:
      ORRERY_LOG_FORMAT: json
      ORRERY_DRAIN: 10
    ports: ["7777:7777"]
    volumes:
      - data:/data
      - ${GAME:-../examples/arena}:/game:ro
    restart: unless-stopped
    stop_grace_period: 30s
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: [no-new-privileges:true]
    ulimits:
      nofile: 131072

  prometheus:
    image: prom/prometheus:v2.53.0
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./prometheus.yaml:/etc/prometheus/prometheus.yml:ro
      - metrics:/prometheus
    restart: unless-stopped

volumes:
  data:
  metrics:
