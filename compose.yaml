# UNTESTED: these services have never been started. See docs/deployment.md.
name: streamspider

# One image for all, so that `up --build` also renews the services that a profile hides.
x-spider: &spider
  image: streamspider
  pull_policy: never
  restart: unless-stopped
  volumes:
    - data:/data

x-client: &client
  <<: *spider
  environment:
    STREAMSPIDER_REDIS: redis://:${REDIS_PASSWORD:?}@redis:6379/0
    STREAMSPIDER_STORE: postgresql://spider:${STORE_PASSWORD:?}@store/crawl
    STREAMSPIDER_TOKEN: ${DASHBOARD_TOKEN:?}
  depends_on:
    redis:
      condition: service_healthy
    store:
      condition: service_healthy

services:
  redis:
    image: redis:7.2
    restart: unless-stopped
    command: >-
      redis-server --requirepass ${REDIS_PASSWORD:?} --appendonly yes
      --maxmemory 1gb --maxmemory-policy noeviction
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?}
    healthcheck:
      test: redis-cli ping | grep -q PONG
      interval: 2s
      start_period: 5m
    volumes:
      - redis:/data

  store:
    image: postgres:18
    restart: unless-stopped
    environment:
      POSTGRES_USER: spider
      POSTGRES_PASSWORD: ${STORE_PASSWORD:?}
      POSTGRES_DB: crawl
    healthcheck:
      test: pg_isready --host 127.0.0.1 --username spider --dbname crawl
      interval: 2s
      start_period: 5m
    volumes:
      - store:/var/lib/postgresql

  # Application mode: each start of this JobManager submits the crawl job.
  jobmanager:
    <<: *client
    build: .
    pull_policy: build
    command: >-
      jobs/crawl-application.sh
      -D jobmanager.rpc.address=jobmanager -D jobmanager.bind-host=0.0.0.0
      -D rest.address=jobmanager -D rest.bind-address=0.0.0.0
      -D parallelism.default=${WORKERS:-2} ${CRAWL_FLAGS:-}
    ports:
      - 127.0.0.1:8081:8081

  taskmanager:
    <<: *spider
    command: &taskmanager
      - bash
      - -c
      - >-
        exec taskmanager.sh start-foreground
        -D jobmanager.rpc.address=$$JOBMANAGER -D taskmanager.bind-host=0.0.0.0
        -D taskmanager.host=$$(hostname -i) -D taskmanager.numberOfTaskSlots=${SLOTS:-2}
    environment:
      JOBMANAGER: jobmanager
    depends_on:
      - jobmanager

  # The crawl's JobManager takes no other job, so stream jobs get a cluster of their own.
  streams:
    <<: *spider
    profiles: [streams]
    command: >-
      jobmanager.sh start-foreground
      -D jobmanager.rpc.address=streams -D jobmanager.bind-host=0.0.0.0
      -D rest.address=streams -D rest.bind-address=0.0.0.0
    ports:
      - 127.0.0.1:8082:8081

  streams-taskmanager:
    <<: *spider
    profiles: [streams]
    command: *taskmanager
    environment:
      JOBMANAGER: streams

  dashboard:
    <<: *client
    command: streamspider web --host 0.0.0.0
    ports:
      - 127.0.0.1:8700:8700

  # docker compose run --rm cli COMMAND
  cli:
    <<: *client
    profiles: [tools]
    restart: "no"

volumes:
  data:
  redis:
  store:
