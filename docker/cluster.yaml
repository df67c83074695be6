# Two nodes, on ports 7777 and 7778, whose worlds are kept by three NATS servers:
#
#     export ORRERY_ADMIN_TOKEN=$(openssl rand -hex 32)
#     docker compose -f docker/cluster.yaml up --build
#
# PUBLIC_HOST is the name by which players reach this machine. GAME is as in compose.yaml.
name: orrery-cluster

x-nats: &nats
  image: nats:2.15-alpine
  entrypoint:
    - nats-server
    - --config=/etc/nats/orrery.conf
    - --store_dir=/data
    - --http_port=8222
    - --cluster_name=orrery
    - --cluster=nats://0.0.0.0:6222
    - --routes=nats://nats1:6222,nats://nats2:6222,nats://nats3:6222
  healthcheck:
    test: [CMD, wget, -q, --spider, "http://127.0.0.1:8222/healthz"]
    interval: 2s
    retries: 30
  restart: unless-stopped

x-node: &node
  build:
    context: ..
    dockerfile: docker/Dockerfile
  entrypoint:
    - orrery
    - serve
    - /game
    - --cluster=nats://nats1:4222,nats://nats2:4222,nats://nats3:4222
  environment:
    ORRERY_ADMIN_TOKEN: ${ORRERY_ADMIN_TOKEN:?the nodes need one that they share}
    ORRERY_DATA: "" # NATS has the journals
    ORRERY_LOG_FORMAT: json
  volumes:
    - ${GAME:-../examples/arena}:/game:ro
  depends_on:
    nats1: { condition: service_healthy }
    nats2: { condition: service_healthy }
    nats3: { condition: service_healthy }
  restart: unless-stopped
  stop_grace_period: 30s
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]
  ulimits:
    nofile: 131072

services:
  nats1:
    <<: *nats
    command: [--server_name=nats1]
    volumes: [nats1:/data, ./nats.conf:/etc/nats/orrery.conf:ro]
  nats2:
    <<: *nats
    command: [--server_name=nats2]
    volumes: [nats2:/data, ./nats.conf:/etc/nats/orrery.conf:ro]
  nats3:
    <<: *nats
    command: [--server_name=nats3]
    volumes: [nats3:/data, ./nats.conf:/etc/nats/orrery.conf:ro]

  node1:
    <<: *node
    command: [--advertise, "ws://${PUBLIC_HOST:-127.0.0.1}:7777/ws"]
    ports: ["7777:7777"]
  node2:
    <<: *node
    command: [--advertise, "ws://${PUBLIC_HOST:-127.0.0.1}:7778/ws"]
    ports: ["7778:7777"]

volumes:
  nats1:
  nats2:
  nats3:
