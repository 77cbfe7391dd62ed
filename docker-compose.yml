# Classificoogle on one machine: `docker compose up --detach`. See docs/deployment.md.
#
# Nothing here uses TLS, so every port is published on loopback only.
name: classificoogle

x-classificoogle: &classificoogle
  build:
    context: .
    args:
      EXTRAS: ${EXTRAS-parquet,pdf,semantic,teacher}
  volumes:
    # The token, uploads and the files of jobs (CLASSIFICOOGLE_FILES), a teacher's answers, and
    # the encoder's download.
    - state:/var/lib/classificoogle
    - passwords:/passwords:ro
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-engine: &engine
  CLASSIFICOOGLE_ES_URL: http://elasticsearch:9200
  CLASSIFICOOGLE_ES_USERNAME: elastic
  CLASSIFICOOGLE_ES_PASSWORD_FILE: /passwords/classificoogle
  # The cluster of your own index, if it is another. See docs/your-index.md.
  CLASSIFICOOGLE_SOURCE_ES_URL: ${SOURCE_ES_URL:-}
  CLASSIFICOOGLE_SOURCE_ES_API_KEY: ${SOURCE_ES_API_KEY:-}
  CLASSIFICOOGLE_ENCODER: ${ENCODER:-}
  CLASSIFICOOGLE_RENDER: ${RENDER:-}
  # The language model that may label pages. See docs/teacher.md.
  CLASSIFICOOGLE_LLM_URL: ${LLM_URL:-}
  CLASSIFICOOGLE_LLM_MODEL: ${LLM_MODEL:-}
  CLASSIFICOOGLE_LLM_API_KEY: ${LLM_API_KEY:-}

services:
  # Makes the passwords once, and a file for each program that needs one. They stay out of
  # commands, which every user of the machine can list.
  passwords:
    image: &elasticsearch docker.elastic.co/elasticsearch/elasticsearch:9.5.4
    user: "0"
    network_mode: none
    volumes:
      - passwords:/passwords
      - searxng:/searxng
    command:
      - bash
      - -euc
      - |
        cd /passwords
        umask 077  # Elasticsearch refuses a password file that others can read.
        for name in elastic kibana_system searxng; do
          [ -s $$name ] || od -An -N16 -tx1 /dev/urandom | tr -d ' ' > $$name
        done
        echo "user = elastic:$$(< elastic)" > elastic.curl
        echo "{\"password\": \"$$(< kibana_system)\"}" > kibana_system.json
        echo "elasticsearch.password: \"$$(< kibana_system)\"" > kibana.yml
        cat elastic > classificoogle
        chown 1000 elastic elastic.curl kibana_system.json kibana.yml
        chown 10001 classificoogle
        umask 022  # Only SearXNG has this volume.
        cat > /searxng/settings.yml <<END
        use_default_settings: true
        server: {secret_key: "$$(< searxng)", limiter: false}
        search: {formats: [html, json]}
        END
    restart: "no"

  elasticsearch:
    image: *elasticsearch
    environment:
      discovery.type: single-node
      xpack.security.enabled: "true"
      ELASTIC_PASSWORD_FILE: /passwords/elastic
      # The port for other nodes takes no password, and the machine's users can reach a container.
      transport.host: 127.0.0.1
      # The default percentages stop all writes on a large disk with plenty of room left.
      cluster.routing.allocation.disk.watermark.low: 2gb
      cluster.routing.allocation.disk.watermark.high: 1gb
      cluster.routing.allocation.disk.watermark.flood_stage: 500mb
      ES_JAVA_OPTS: -Xms${ELASTICSEARCH_HEAP:-1g} -Xmx${ELASTICSEARCH_HEAP:-1g}
    volumes:
      - elasticsearch:/usr/share/elasticsearch/data
      - passwords:/passwords:ro
    ports:
      - 127.0.0.1:${ELASTICSEARCH_PORT:-9200}:9200
    depends_on:
      passwords:
        condition: service_completed_successfully
    healthcheck:
      test:
        - CMD
        - curl
        - -fs
        - --config
        - /passwords/elastic.curl
        - http://127.0.0.1:9200/_cluster/health?wait_for_status=yellow&timeout=4s
      interval: 5s
      timeout: 5s
      retries: 6
      start_period: 5m
    restart: unless-stopped

  # Kibana may not connect as `elastic`, and its own user has no password until one is set.
  kibana-user:
    image: *elasticsearch
    volumes:
      - passwords:/passwords:ro
    command: >-
      curl -fsS --retry 8 --config /passwords/elastic.curl
      --header 'Content-Type: application/json' --data @/passwords/kibana_system.json
      http://elasticsearch:9200/_security/user/kibana_system/_password
    depends_on:
      elasticsearch:
        condition: service_healthy
    restart: "no"

  kibana:
    image: docker.elastic.co/kibana/kibana:9.5.4
    # The image would turn ELASTICSEARCH_PASSWORD into an argument.
    command: >-
      /usr/local/bin/kibana-docker
      --config /usr/share/kibana/config/kibana.yml --config /passwords/kibana.yml
    environment:
      ELASTICSEARCH_HOSTS: http://elasticsearch:9200
      ELASTICSEARCH_USERNAME: kibana_system
      TELEMETRY_OPTIN: "false"
    volumes:
      - kibana:/usr/share/kibana/data
      - passwords:/passwords:ro
    ports:
      - 127.0.0.1:${KIBANA_PORT:-5601}:5601
    depends_on:
      kibana-user:
        condition: service_completed_successfully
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
    environment: *engine
    depends_on:
      elasticsearch:
        condition: service_healthy
      kibana:
        condition: service_healthy
    restart: "no"

  service:
    <<: *classificoogle
    command: serve ${MODELS:-} --host 0.0.0.0 --port 8000
    environment:
      <<: *engine
      CLASSIFICOOGLE_TOKEN_FILE: /var/lib/classificoogle/token
      # For CLASSIFICOOGLE_TOKEN_SCOPE=changes: the names that a request without the token may use.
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

  # Keeps your index classified: FOLLOW="news articles" docker compose --profile follower up --detach
  follower:
    <<: *classificoogle
    profiles: [follower]
    command: annotate ${FOLLOW:-} --follow --metrics-host 0.0.0.0 --metrics-port 8001
    environment: *engine
    ports:
      - 127.0.0.1:${FOLLOWER_PORT:-8001}:8001
    depends_on:
      setup:
        condition: service_completed_successfully
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - from urllib.request import urlopen; urlopen("http://127.0.0.1:8001/health")
      interval: 10s
      timeout: 5s
      retries: 6
      start_period: 1m
    restart: unless-stopped

  # Web search: SEARXNG_URL=http://searxng:8080 docker compose --profile searxng up --detach
  searxng:
    profiles: [searxng]
    image: docker.io/searxng/searxng:${SEARXNG_VERSION:-latest}
    volumes:
      - searxng:/etc/searxng
    depends_on:
      passwords:
        condition: service_completed_successfully
    healthcheck:
      test: [CMD, wget, -q, --spider, "http://127.0.0.1:8080/healthz"]
      interval: 10s
      timeout: 5s
      retries: 6
      start_period: 1m
    restart: unless-stopped

volumes:
  elasticsearch:
  kibana:
  passwords:
  searxng:
  state:
