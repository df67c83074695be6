# Two nodes, on ports 7777 and 7778, whose worlds are kept by three NATS servers:
#
#     export ORRERY_ADMIN_TOKEN=$(openssl rand -hex 32)
#     docker compose -f docker/cluster.yaml up --build
#
# PUBLIC_HOST is the name by which players reach this machine. GAME is as in compose.yaml.
name: orrery-cluster

x-nats: &nats
  image: nats:2.9-alpine
  entrypoint:
    - nats-server
    - --jetstream
    - --store_dir=/data
    - --http_port=8222
    - --cluster_name=orrery
    - --cluster=nats://0.0.0.0:6222
    - --routes=nats://a:6222,nats://b:6222,nats://c:6222
  healthcheck:
    test: [CMD, wget, -q, --spider, "http://127.0.0.1:8222/healthz"]
    interval: 2s
    retries: 30
  restart: unless-stopped

x-node: &node
  build:
    context: ..
    dockerfile: docker/Dockerfile
  entrypoint: [orrery, serve, /game, --cluster, "nats://a:4222,nats://b:4222,nats://c:4222"]
  environment:
    ORRERY_ADMIN_TOKEN: ${ORRERY_ADMIN_TOKEN:?the nodes need one that they share}
    ORRERY_DATA: "" # NATS has the journals
    ORRERY_LOG_FORMAT: json
  volumes:
    - ${GAME:-../examples/arena}:/game:ro
  depends_on:
    a: { condition: service_healthy }
    b: { condition: service_healthy }
    c: { condition: service_healthy }
  restart: unless-stopped
  stop_grace_period: 30s
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]
  ulimits:
    nofile: 131072

services:
  a:
    <<: *nats
    command: [--server_name=a]
    volumes: [a:/data]
  b:
    <<: *nats
    command: [--server_name=b]
    volumes: [b:/data]
  c:
    <<: *nats
    command: [--server_name=c]
    volumes: [c:/data]

  node1:
    <<: *node
    command: [--advertise, "ws://${PUBLIC_HOST:-127.0.0.1}:7777"]
    ports: ["7777:7777"]
  node2:
    <<: *node
    command: [--advertise, "ws://${PUBLIC_HOST:-127.0.0.1}:7778"]
    ports: ["7778:7777"]

volumes:
  a:
  b:
  c:
