# mkdir -p data && DATA_OWNER=$(id -u):$(id -g) docker compose up --build
name: deltagate
services:
  deltagate:
    build: .
    image: deltagate:dev
    command: [serve, "--listen=:8080", "--sink-listen=:8081", --data-dir=/data]
    # This user must be able to write to DATA_DIR.
    user: ${DATA_OWNER:-1000:1000}
    environment:
      EGRESS_SINK_ENABLED: ${EGRESS_SINK_ENABLED:-true}
      EGRESS_SINK_DROP_METADATA: ${EGRESS_SINK_DROP_METADATA:-false}
    # The sink asks for no credentials, so only containers on this network reach its port.
    ports:
    - ${DELTAGATE_PUBLISH:-127.0.0.1:8080}:8080
    volumes:
    # The sink's files are in egress-sink/, and the store in _store/.
    - type: bind
      source: ${DATA_DIR:-./data}
      target: /data
      bind:
        # Docker would make it as root, and the user could not write to it.
        create_host_path: false
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    stop_grace_period: 60s
    restart: unless-stopped
