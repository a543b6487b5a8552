# Kafka, two workers, `serve` and sample traffic. docs/compose.md explains it.
name: siftline

x-siftline: &siftline
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  environment:
    SIFTLINE_BOOTSTRAP: kafka:19092
    # The first service to start writes a random token there.
    SIFTLINE_SERVE__HTTP__TOKEN_FILE: /var/lib/siftline/token
    SIFTLINE_SERVE__HTTP__HOSTS: worker-1,worker-2,serve
    # A published port is reached from Docker's own network, which lies in one of these.
    SIFTLINE_SERVE__SPAMD__ALLOW: 10.0.0.0/8,172.16.0.0/12,192.168.0.0/16
  volumes:
    - siftline:/var/lib/siftline
  depends_on:
    kafka: {condition: service_healthy}
  restart: unless-stopped
  stop_grace_period: 40s
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-ready: &ready >-
  import http.client, sys;
  server = http.client.HTTPConnection("127.0.0.1", int(sys.argv[1]));
  server.request("GET", "/readyz");
  sys.exit(server.getresponse().status != 200)

x-patience: &patience
  interval: 5s
  timeout: 5s
  retries: 6
  start_period: 2m

services:
  kafka:
    image: apache/kafka:4.2.1
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: HOST://:9092,STACK://:19092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: HOST://127.0.0.1:9092,STACK://kafka:19092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: HOST:PLAINTEXT,STACK:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: STACK
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
    ports: ["127.0.0.1:9092:9092"]
    volumes:
      - kafka:/var/lib/kafka/data
    healthcheck:
      <<: *patience
      test: [CMD, bash, -c, "</dev/tcp/127.0.0.1/19092"]
    restart: unless-stopped

  worker-1:
    <<: *siftline
    command: [worker, --http, "0.0.0.0:8781"]
    ports: ["127.0.0.1:8781:8781"]
    healthcheck:
      <<: *patience
      test: [CMD, python, -c, *ready, "8781"]

  worker-2:
    <<: *siftline
    command: [worker, --http, "0.0.0.0:8782"]
    ports: ["127.0.0.1:8782:8782"]
    healthcheck:
      <<: *patience
      test: [CMD, python, -c, *ready, "8782"]

  serve:
    <<: *siftline
    command: [serve, --http, "0.0.0.0:8783", --spamd, "0.0.0.0:7830"]
    ports: ["127.0.0.1:8783:8783", "127.0.0.1:7830:7830"]
    healthcheck:
      <<: *patience
      test: [CMD, python, -c, *ready, "8783"]

  # The demo's synthetic mails go round for ever, and their labels follow once, more slowly.
  traffic:
    <<: *siftline
    entrypoint: [sh, -c]
    command:
      - |
        siftline send --sample --feedback --by sample --rate 3 &
        while siftline send --sample --rate 5; do :; done
    init: true
    volumes: []
    depends_on:
      worker-1: {condition: service_healthy}
      worker-2: {condition: service_healthy}

  prometheus:
    image: prom/prometheus:v3.5.0
    profiles: [monitoring]
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./prometheus:/etc/prometheus:ro
      - prometheus:/prometheus
    healthcheck:
      <<: *patience
      test: [CMD, wget, -q, --spider, "http://127.0.0.1:9090/-/ready"]
    restart: unless-stopped

  grafana:
    image: grafana/grafana:12.1.1
    profiles: [monitoring]
    environment:
      # It has no account, and so no password: everybody may look and nobody may change.
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_ANONYMOUS_ORG_ROLE: Viewer
      GF_AUTH_BASIC_ENABLED: "false"
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: "true"
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: "false"
      GF_PLUGINS_PREINSTALL_DISABLED: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/provisioning/dashboards/siftline.json
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./grafana/datasources:/etc/grafana/provisioning/datasources:ro
      - ./grafana/dashboards:/etc/grafana/provisioning/dashboards:ro
    depends_on:
      prometheus: {condition: service_healthy}
    healthcheck:
      <<: *patience
      test: [CMD, wget, -q, --spider, "http://127.0.0.1:3000/api/health"]
    restart: unless-stopped

volumes:
  kafka:
  siftline:
  prometheus:
