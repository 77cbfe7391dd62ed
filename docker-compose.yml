# Classificoogle on one machine: `docker compose up --detach`. See docs/deployment.md.
#
# Elasticsearch and Kibana run without passwords, so every port is published on loopback only.
name: classificoogle

x-classificoogle: &classificoogle
  build:
    context: .
    args:
      EXTRAS: ${EXTRAS-parquet,pdf,semantic}
  volumes:
    # The token, uploads and the files of jobs (CLASSIFICOOGLE_FILES), and the encoder's download.
    - state:/var/lib/classificoogle
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  elasticsearch:
    image: docker.elastic.co/elasticsearch/elasticsearch:9.5.4
    environment:
      discovery.type: single-node
      xpack.security.enabled: "false"
      # The default percentages stop all writes on a large disk with plenty of room left.
      cluster.routing.allocation.disk.watermark.low: 2gb
      cluster.routing.allocation.disk.watermark.high: 1gb
      cluster.routing.allocation.disk.watermark.flood_stage: 500mb
      ES_JAVA_OPTS: -Xms${ELASTICSEARCH_HEAP:-1g} -Xmx${ELASTICSEARCH_HEAP:-1g}
    volumes:
      - elasticsearch:/usr/share/elasticsearch/data
    ports:
      - 127.0.0.1:${ELASTICSEARCH_PORT:-9200}:9200
    healthcheck:
      test: [CMD, curl, -fs, "http://127.0.0.1:9200/_cluster/health?wait_for_status=yellow&timeout=4s"]
      interval: 5s
      timeout: 5s
      retries: 6
      start_period: 5m
    restart: unless-stopped

  kibana:
    image: docker.elastic.co/kibana/kibana:9.5.4
    environment:
      ELASTICSEARCH_HOSTS: http://elasticsearch:9200
      TELEMETRY_OPTIN: "false"
    volumes:
      - kibana:/usr/share/kibana/data
    ports:
      - 127.0.0.1:${KIBANA_PORT:-5601}:5601
    depends_on:
      elasticsearch:
        condition: service_healthy
    healthcheck:
      test: [CMD, curl, -fs, -o, /dev/null, "http://127.0.0.1:5601/api/status"]
      interval: 5s
      timeout: 5s
      retries: 6
      start_period: 5m
    restart: unless-stopped

  # Loads and trains the starter corpus, makes the token and imports the Kibana objects.
  setup:
    <<: *classificoogle
    command: [setup, --token-file, /var/lib/classificoogle/token, --kibana, "http://kibana:5601"]
    environment:
      CLASSIFICOOGLE_ES_URL: http://elasticsearch:9200
    depends_on:
      elasticsearch:
        condition: service_healthy
      kibana:
        condition: service_healthy
    restart: "no"

  service:
    <<: *classificoogle
    command: serve ${MODELS-starter starter-centroid} --host 0.0.0.0 --port 8000
    environment:
      CLASSIFICOOGLE_ES_URL: http://elasticsearch:9200
      CLASSIFICOOGLE_TOKEN_FILE: /var/lib/classificoogle/token
      # Other names are refused, against DNS rebinding. localhost is always allowed.
      CLASSIFICOOGLE_ALLOWED_HOSTS: ${ALLOWED_HOSTS:-service}
      CLASSIFICOOGLE_SEARXNG_URL: ${SEARXNG_URL:-}
    ports:
      - 127.0.0.1:${SERVICE_PORT:-8000}:8000
    depends_on:
      setup:
        condition: service_completed_successfully
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - from urllib.request import urlopen; urlopen("http://127.0.0.1:8000/health/ready")
      interval: 5s
      timeout: 5s
      retries: 6
      start_period: 1m
    stop_grace_period: 40s
    restart: unless-stopped

  # Web search: SEARXNG_URL=http://searxng:8080 docker compose --profile searxng up --detach
  searxng:
    profiles: [searxng]
    image: docker.io/searxng/searxng:${SEARXNG_VERSION:-latest}
    configs:
      - source: searxng
        target: /etc/searxng/settings.yml
    healthcheck:
      test: [CMD, wget, -q, --spider, "http://127.0.0.1:8080/healthz"]
      interval: 10s
      timeout: 5s
      retries: 6
      start_period: 1m
    restart: unless-stopped

configs:
  searxng:
    content: |
      use_default_settings: true
      server:
        # SearXNG insists on a key. It guards nothing here, where only the service can connect.
        secret_key: not-published
        limiter: false
      search:
        formats: [html, json]

volumes:
  elasticsearch:
  kibana:
  state:
