# docker compose -f deploy/compose.yaml up -d
# docker compose -f deploy/compose.yaml exec highwater highwater token --host git01
name: highwater
services:
  highwater:
    build: ..
    restart: unless-stopped
    # Plain HTTP, so only for this machine. Put TLS in front of it for git hosts elsewhere.
    ports: ["127.0.0.1:8470:8470"]
    # Taken from the shell, or from deploy/.env.
    environment: [HIGHWATER_ALLOW_SOURCE, HIGHWATER_ALLOW_REGISTRY, HIGHWATER_BEHIND_AFTER]
    volumes: ["data:/data"]
    read_only: true
    tmpfs: ["/tmp:exec"]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    stop_grace_period: 30s
volumes:
  data:
